// Draws the timeline on its canvas.

import { type Bar, barsIn } from "../data/bars";
import { duration, readable } from "../data/format";
import type { Linked, Timeline } from "../data/timeline_types";
import { colourOf } from "../plots/colours";
import type { Theme } from "../state/screen";
import {
  LABEL_WIDTH,
  type Layout,
  onClock,
  pixelsPerNs,
  type PlacedTrack,
  ROW_HEIGHT,
  rowOfLane,
  RULER_HEIGHT,
  type Span,
  trackOfLane,
  type Viewport,
  xOf,
  yOf,
} from "./geometry";
import type { Selection } from "./selection";

export interface Scene {
  timeline: Timeline;
  layout: Layout;
  view: Viewport;
  theme: Theme;
  isSearching: boolean;
  selection?: Selection;
  measure?: Span;
}

type Canvas = CanvasRenderingContext2D;

const INK_ON_BARS = "#14171c";

function hashOf(name: string): number {
  let hash = 7;
  for (let i = 0; i < Math.min(name.length, 80); i++)
    hash = (hash * 31 + name.charCodeAt(i)) % 360_007;
  return hash;
}

/** From `#rrggbb`. A canvas reads this form much sooner than it does `color-mix()`. */
function lightened(colour: string, share: number): string {
  const channels = [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
  return `rgb(${channels.map((value) => Math.round(value + share * (255 - value))).join()})`;
}

/** The host's events are nearly grey, since a strong colour would say that they have its meaning. */
function fillOf({ name, meaning }: Bar, theme: Theme): string {
  const hash = hashOf(name);
  if (!meaning) return `hsl(${hash % 360},18%,${74 + 2 * (hash % 5)}%)`;
  return lightened(colourOf(meaning, theme), 0.15 + 0.09 * (hash % 4));
}

function drawText(canvas: Canvas, text: string, x: number, y: number, width: number): void {
  const CHARACTER_WIDTH = 6.2;
  const room = Math.floor(width / CHARACTER_WIDTH);
  const fitting = text.length > room ? `${text.slice(0, room - 1)}…` : text;
  if (room >= 3) canvas.fillText(fitting, x, y + ROW_HEIGHT / 2, width);
}

function drawLane(canvas: Canvas, scene: Scene, lane: number, y: number): void {
  const { timeline, layout, view, theme, isSearching } = scene;
  const kind = trackOfLane(layout, lane)?.kind;
  const holdsMarks = kind === "idle" || kind === "path";
  let last: Bar | undefined;
  for (const bar of barsIn(timeline, lane, view.fromNs, view.toNs)) {
    const left = Math.max(LABEL_WIDTH, xOf(view, bar.fromNs));
    const width = Math.min(view.width, xOf(view, bar.fromNs + bar.durationNs)) - left;
    // Many short events with room between them must not look like one long one.
    const share = bar.events > 1 && bar.durationNs > 0 ? bar.coveredNs / bar.durationNs : 1;
    const height = Math.max(3, share * (ROW_HEIGHT - 1));
    const isDimmed = isSearching && !holdsMarks && bar.matches === 0;
    canvas.globalAlpha = isDimmed ? 0.25 : 1;
    if (bar.name !== last?.name || bar.meaning !== last.meaning)
      canvas.fillStyle = fillOf(bar, theme);
    last = bar;
    canvas.fillRect(left, y + ROW_HEIGHT - height, Math.max(1, width - 0.5), height);
    if (width < 24 || bar.events > 1) continue;
    const name = readable(bar.name, "symbol");
    last = undefined;
    canvas.globalAlpha = 1;
    canvas.fillStyle = isDimmed ? theme.muted : INK_ON_BARS;
    drawText(
      canvas,
      kind === "idle" ? `${bar.meaning}: ${name}` : name,
      left + 4,
      y + 1,
      width - 6,
    );
  }
  canvas.globalAlpha = 1;
}

/** Its left and right end, and its top. Far ends are cut off, as a canvas cannot draw them. */
function boxOf({ layout, view }: Scene, event: Linked): [number, number, number] | undefined {
  if (event.lane === null || event.from_ns === null) return undefined;
  const near = (ns: number): number => Math.max(-1e5, Math.min(xOf(view, ns), 1e5));
  const end = event.from_ns + (event.duration_ns ?? 0);
  return [near(event.from_ns), near(end), yOf(view, rowOfLane(layout, event.lane))];
}

function drawArrow(canvas: Canvas, [fromX, fromY]: Span, [toX, toY]: Span): void {
  const BEND = 40;
  canvas.beginPath();
  canvas.moveTo(fromX, fromY);
  canvas.bezierCurveTo(fromX + BEND, fromY, toX - BEND, toY, toX - 5, toY);
  canvas.stroke();
  canvas.beginPath();
  canvas.moveTo(toX, toY);
  canvas.lineTo(toX - 7, toY - 4);
  canvas.lineTo(toX - 7, toY + 4);
  canvas.fill();
}

function drawSelection(canvas: Canvas, scene: Scene, { event, arrows }: Selection): void {
  // The rim keeps the lines in sight both on a bar and beside it.
  canvas.save();
  canvas.strokeStyle = canvas.fillStyle = scene.theme.text;
  canvas.shadowColor = scene.theme.surface;
  canvas.shadowBlur = 3;
  canvas.lineWidth = 1.25;
  for (const [launch, work] of arrows) {
    const [from, to] = [boxOf(scene, launch), boxOf(scene, work)];
    if (from && to)
      drawArrow(canvas, [from[0], from[2] + ROW_HEIGHT / 2], [to[0], to[2] + ROW_HEIGHT / 2]);
  }
  const box = boxOf(scene, event);
  canvas.restore();
  if (!box) return;
  for (const [colour, width] of [
    [scene.theme.surface, 6],
    [scene.theme.text, 2],
  ] as const) {
    canvas.strokeStyle = colour;
    canvas.lineWidth = width;
    canvas.strokeRect(box[0] - 1, box[2], Math.max(3, box[1] - box[0]) + 2, ROW_HEIGHT + 1);
  }
}

function drawMeasure(canvas: Canvas, { view, theme }: Scene, [fromNs, toNs]: Span): void {
  const left = Math.max(LABEL_WIDTH - 1, xOf(view, fromNs));
  const right = Math.min(view.width + 1, xOf(view, toNs));
  if (right < left) return;
  canvas.fillStyle = theme.text;
  canvas.globalAlpha = 0.1;
  canvas.fillRect(left, RULER_HEIGHT, right - left, view.height);
  canvas.globalAlpha = 1;
  for (const x of [left, right]) canvas.fillRect(x - 0.5, RULER_HEIGHT, 1, view.height);
}

/** A track that the file does not name has only a number. */
const named = (noun: string, name: string): string =>
  readable(/^\d+$/.test(name) ? `${noun} ${name}` : name, "text");

export function titleOf({ kind, thread }: PlacedTrack): string {
  const title = named(kind === "device" ? "stream" : "thread", thread) || "(no thread)";
  return kind === "frames" ? `Python, ${title}` : title;
}

function drawTracks(canvas: Canvas, { layout, view, theme }: Scene): void {
  const INDENT = 16;
  canvas.fillStyle = theme.surface;
  canvas.fillRect(0, 0, LABEL_WIDTH, view.height);
  for (const track of layout.tracks) {
    const [top, bottom] = [yOf(view, track.firstRow), yOf(view, track.firstRow + track.rows)];
    if (bottom < RULER_HEIGHT || top > view.height) continue;
    canvas.fillStyle = theme.line;
    canvas.fillRect(0, bottom, view.width, 1);
    // A tall track's title stays in sight while the track is.
    const lines = Math.min(track.rows, 2);
    const y = Math.min(Math.max(top, RULER_HEIGHT), bottom - ROW_HEIGHT * lines) + 1;
    const room = LABEL_WIDTH - INDENT - 6;
    const title = titleOf(track);
    canvas.fillStyle = theme.text;
    drawText(canvas, title, INDENT, y, room);
    canvas.fillStyle = theme.muted;
    if (track.lanes > 1) canvas.fillText(track.isFolded ? "▸" : "▾", 3, y + ROW_HEIGHT / 2);
    const taken = lines > 1 ? 0 : canvas.measureText(title).width + 6;
    const process = named("process", track.process);
    drawText(canvas, process, INDENT + taken, y + (lines - 1) * ROW_HEIGHT, room - taken);
  }
}

/** The corner has the first tick on the tables' clock. Ticks count from it, to stay short. */
function drawRuler(canvas: Canvas, { timeline, view, theme }: Scene): void {
  const rough = Math.max(1, 90 / pixelsPerNs(view));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(view.fromNs / step) * step;
  canvas.fillStyle = theme.surface;
  canvas.fillRect(0, 0, view.width, RULER_HEIGHT);
  canvas.fillStyle = theme.muted;
  drawText(canvas, `0 is at ${onClock(timeline, first)} ns`, 4, 2, LABEL_WIDTH);
  for (let tick = 0; first + tick * step <= view.toNs; tick++) {
    const x = xOf(view, first + tick * step);
    canvas.fillRect(x, RULER_HEIGHT - 16, 1, 16);
    const text = tick === 0 ? "0" : `+${duration(tick * step)}`;
    if (x + 4 + canvas.measureText(text).width < view.width) drawText(canvas, text, x + 4, 2, 80);
  }
}

export function drawTimeline(element: HTMLCanvasElement, scene: Scene): void {
  const { layout, view, theme, selection, measure } = scene;
  const canvas = element.getContext("2d");
  if (!canvas || view.width <= LABEL_WIDTH) return;
  element.width = view.width * devicePixelRatio;
  element.height = view.height * devicePixelRatio;
  canvas.scale(devicePixelRatio, devicePixelRatio);
  canvas.font = `11px ${theme.font}`;
  canvas.textBaseline = "middle";
  for (let row = Math.floor(view.scrollTop / ROW_HEIGHT); yOf(view, row) < view.height; row++) {
    const lane = layout.laneOfRow[row];
    if (lane !== undefined) drawLane(canvas, scene, lane, yOf(view, row));
  }
  if (measure) drawMeasure(canvas, scene, measure);
  if (selection) drawSelection(canvas, scene, selection);
  drawTracks(canvas, scene);
  drawRuler(canvas, scene);
}
