// Draws a timeline's slices, and finds the one under the pointer.

import { duration, readable } from "../data/format";
import type { Timeline } from "../data/timeline_types";
import type { Theme } from "../state/screen";

export const LANE_HEIGHT = 18;
export const RULER_HEIGHT = 24;
export const LABEL_WIDTH = 210;
const NUMBERS_PER_SLICE = 5;

export interface Viewport {
  fromNs: number;
  toNs: number;
  scrollTop: number;
  width: number;
  height: number;
}

export interface Slice {
  startNs: number;
  durationNs: number;
  name: string;
  events: number;
  row: number;
}

export const laneCount = (timeline: Timeline): number =>
  timeline.tracks.reduce((sum, track) => sum + track.lanes, 0);

const pixelsPerNs = (view: Viewport): number =>
  (view.width - LABEL_WIDTH) / (view.toNs - view.fromNs);
const xOf = (view: Viewport, ns: number): number =>
  LABEL_WIDTH + (ns - view.fromNs) * pixelsPerNs(view);
const yOf = (view: Viewport, lane: number): number =>
  RULER_HEIGHT + lane * LANE_HEIGHT - view.scrollTop;
export const timeAt = (view: Viewport, x: number): number =>
  view.fromNs + (x - LABEL_WIDTH) / pixelsPerNs(view);

function* slicesIn(
  timeline: Timeline,
  lane: number,
  fromNs: number,
  toNs: number,
): Generator<Slice> {
  const numbers = timeline.lanes[lane - timeline.first_lane] ?? [];
  for (let i = 0; i < numbers.length; i += NUMBERS_PER_SLICE) {
    const [startNs = 0, durationNs = 0, name = 0, events = 0, row = 0] = numbers.slice(
      i,
      i + NUMBERS_PER_SLICE,
    );
    if (startNs > toNs) return;
    if (startNs + durationNs >= fromNs)
      yield { startNs, durationNs, name: timeline.names[name] ?? "", events, row };
  }
}

export function sliceAt(
  timeline: Timeline,
  view: Viewport,
  x: number,
  y: number,
): Slice | undefined {
  if (x < LABEL_WIDTH || y < RULER_HEIGHT) return undefined;
  const lane = Math.floor((y - RULER_HEIGHT + view.scrollTop) / LANE_HEIGHT);
  const within = (pixels: number): Slice | undefined =>
    [...slicesIn(timeline, lane, timeAt(view, x - pixels), timeAt(view, x + pixels))][0];
  return within(0) ?? within(2);
}

function colourOf(name: string): string {
  let hash = 7;
  for (let i = 0; i < Math.min(name.length, 80); i++)
    hash = (hash * 31 + name.charCodeAt(i)) % 360_007;
  return `oklch(0.78 0.09 ${hash % 360})`;
}

function drawText(
  canvas: CanvasRenderingContext2D,
  text: string,
  x: number,
  y: number,
  width: number,
): void {
  const CHARACTER_WIDTH = 6.4;
  const room = Math.floor(width / CHARACTER_WIDTH);
  if (room >= 3)
    canvas.fillText(
      text.length > room ? `${text.slice(0, room - 1)}…` : text,
      x,
      y + LANE_HEIGHT / 2,
      width,
    );
}

function drawSlices(canvas: CanvasRenderingContext2D, timeline: Timeline, view: Viewport): void {
  const colours = new Map(timeline.names.map((name) => [name, colourOf(name)]));
  for (let lane = Math.floor(view.scrollTop / LANE_HEIGHT); yOf(view, lane) < view.height; lane++) {
    const y = yOf(view, lane);
    for (const slice of slicesIn(timeline, lane, view.fromNs, view.toNs)) {
      const left = Math.max(LABEL_WIDTH, xOf(view, slice.startNs));
      const width = Math.min(view.width, xOf(view, slice.startNs + slice.durationNs)) - left;
      canvas.fillStyle = colours.get(slice.name) ?? "";
      canvas.fillRect(left, y + 1, Math.max(1, width - 0.5), LANE_HEIGHT - 1);
      if (width < 24 || slice.events > 1) continue;
      canvas.fillStyle = "#14171c";
      drawText(canvas, readable(slice.name, "symbol"), left + 4, y + 1, width - 6);
    }
  }
}

function drawTracks(
  canvas: CanvasRenderingContext2D,
  timeline: Timeline,
  view: Viewport,
  theme: Theme,
): void {
  let lane = 0;
  for (const { process, thread, lanes } of timeline.tracks) {
    const [top, bottom] = [yOf(view, lane), yOf(view, (lane += lanes))];
    if (bottom < RULER_HEIGHT || top > view.height) continue;
    canvas.fillStyle = theme.line;
    canvas.fillRect(0, bottom, view.width, 1);
    const y = Math.min(Math.max(top, RULER_HEIGHT), bottom - LANE_HEIGHT * Math.min(lanes, 2));
    canvas.fillStyle = theme.text;
    drawText(
      canvas,
      readable(
        lanes > 1 ? thread : [thread, process].filter(Boolean).join(" · ") || "(no thread)",
        "text",
      ),
      4,
      y + 1,
      LABEL_WIDTH - 10,
    );
    canvas.fillStyle = theme.muted;
    if (lanes > 1)
      drawText(canvas, readable(process, "text"), 4, y + LANE_HEIGHT, LABEL_WIDTH - 10);
  }
}

/** Ticks count from the first one in sight, so that they stay short at any zoom. */
function drawRuler(canvas: CanvasRenderingContext2D, view: Viewport, theme: Theme): void {
  const rough = Math.max(1, 90 / pixelsPerNs(view));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const origin = Math.ceil(view.fromNs / step) * step;
  canvas.fillStyle = theme.surface;
  canvas.fillRect(0, 0, view.width, RULER_HEIGHT);
  canvas.fillStyle = theme.muted;
  drawText(canvas, origin > 0 ? `Time after ${origin / 1e6} ms` : "Time", 4, 2, LABEL_WIDTH);
  for (let ns = origin; ns <= view.toNs; ns += step) {
    canvas.fillRect(xOf(view, ns), RULER_HEIGHT - 16, 1, 16);
    drawText(canvas, ns === origin ? "0" : duration(ns - origin), xOf(view, ns) + 4, 2, 80);
  }
}

export function drawTimeline(
  element: HTMLCanvasElement,
  timeline: Timeline,
  view: Viewport,
  theme: Theme,
): void {
  const canvas = element.getContext("2d");
  if (!canvas || view.width <= LABEL_WIDTH) return;
  element.width = view.width * devicePixelRatio;
  element.height = view.height * devicePixelRatio;
  canvas.scale(devicePixelRatio, devicePixelRatio);
  canvas.font = `11px ${theme.font}`;
  canvas.textBaseline = "middle";
  drawSlices(canvas, timeline, view);
  drawTracks(canvas, timeline, view, theme);
  drawRuler(canvas, view, theme);
}
