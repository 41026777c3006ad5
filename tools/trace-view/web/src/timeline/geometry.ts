// Where the tracks and the times are on the canvas.

import { type Bar, barsIn } from "../data/bars";
import type { Timeline, Track } from "../data/timeline_types";

export const ROW_HEIGHT = 18;
export const RULER_HEIGHT = 24;
export const LABEL_WIDTH = 220;

export type Span = [fromNs: number, toNs: number];

export interface Viewport {
  fromNs: number;
  toNs: number;
  scrollTop: number;
  width: number;
  height: number;
}

export interface PlacedTrack extends Track {
  number: number;
  firstLane: number;
  firstRow: number;
  rows: number;
  /** It then shows only its outermost lane. */
  isFolded: boolean;
}

export interface Layout {
  tracks: PlacedTrack[];
  laneOfRow: number[];
}

/** Tracks of Python frames start folded. `toggled` has those that the user has changed. */
export function layoutOf(tracks: Track[], toggled: number[]): Layout {
  const laneOfRow: number[] = [];
  let firstLane = 0;
  const placed = tracks.map((track, number) => {
    const isFolded = track.lanes > 1 && (track.kind === "frames") !== toggled.includes(number);
    const rows = isFolded ? 1 : track.lanes;
    const place = { ...track, number, firstLane, firstRow: laneOfRow.length, rows, isFolded };
    for (let row = 0; row < rows; row++) laneOfRow.push(firstLane + row);
    firstLane += track.lanes;
    return place;
  });
  return { tracks: placed, laneOfRow };
}

export const trackOfLane = (layout: Layout, lane: number): PlacedTrack | undefined =>
  layout.tracks.findLast(({ firstLane }) => firstLane <= lane);

export function rowOfLane(layout: Layout, lane: number): number {
  const track = trackOfLane(layout, lane);
  return track ? track.firstRow + Math.min(lane - track.firstLane, track.rows - 1) : 0;
}

export const pixelsPerNs = (view: Viewport): number =>
  (view.width - LABEL_WIDTH) / (view.toNs - view.fromNs);
export const xOf = (view: Viewport, ns: number): number =>
  LABEL_WIDTH + (ns - view.fromNs) * pixelsPerNs(view);
export const yOf = (view: Viewport, row: number): number =>
  RULER_HEIGHT + row * ROW_HEIGHT - view.scrollTop;
export const timeAt = (view: Viewport, x: number): number =>
  view.fromNs + (Math.max(x, LABEL_WIDTH) - LABEL_WIDTH) / pixelsPerNs(view);

const rowAt = (view: Viewport, y: number): number =>
  y < RULER_HEIGHT ? -1 : Math.floor((y - RULER_HEIGHT + view.scrollTop) / ROW_HEIGHT);

export function trackAt(layout: Layout, view: Viewport, y: number): PlacedTrack | undefined {
  const lane = layout.laneOfRow[rowAt(view, y)];
  return lane === undefined ? undefined : trackOfLane(layout, lane);
}

export function barAt(
  timeline: Timeline,
  layout: Layout,
  view: Viewport,
  [x, y]: [number, number],
): Bar | undefined {
  const REACH_PIXELS = 2;
  const lane = layout.laneOfRow[rowAt(view, y)];
  if (x < LABEL_WIDTH || lane === undefined) return undefined;
  const within = (pixels: number): Bar | undefined =>
    [...barsIn(timeline, lane, timeAt(view, x - pixels), timeAt(view, x + pixels))][0];
  return within(0) ?? within(REACH_PIXELS);
}

/** A time of the timeline as the tables have it in `start_ns`. */
export const onClock = (timeline: Timeline, ns: number): string =>
  String(BigInt(timeline.origin_ns) + BigInt(Math.round(ns)));
