// The timeline's requests and answers. Times count from the first event, which is at `origin_ns`.

import type { Subject } from "./types";

export interface Track {
  process: string;
  thread: string;
  lanes: number;
  kind: "path" | "idle" | "device" | "frames" | "host";
}

export interface Timeline {
  span_ns: number;
  /** On the clock of the tables. It is text, since it may not fit a number. */
  origin_ns: string;
  has_one_clock: boolean;
  untimed: number;
  too_deep: number;
  tracks: Track[];
  lane_numbers: number[];
  /** Five numbers a bar: start, duration, name, the count of its events, and the first one's number. */
  lanes: number[][];
  /** Three numbers a bar: the time that its events cover, its meaning, and how many match the search. */
  fills: number[][];
  names: string[];
}

/** An event, a gap or a piece of the critical path. Its links are the numbers of others. */
export interface Linked {
  number: number;
  name: string;
  /** An event's role, or else `gap` or `path`. */
  role: string;
  meaning?: string;
  /** Its number is then its position in the table `events`. */
  is_row: boolean;
  from_ns: number | null;
  duration_ns: number | null;
  lane: number | null;
  device_events?: number;
  device_ns?: number;
  parent?: number;
  launch?: number;
  operator?: number;
  forward?: number;
  event?: number;
  next?: number;
}

export type Move = "next" | "previous" | "longest";

export type Search = { gap: string; name?: string } | { search: string; move: Move; from?: number };

export interface Found {
  event?: number;
  matches?: number;
  position?: number;
}

export interface Window {
  lane_numbers: number[];
  from_ns?: number;
  to_ns?: number;
  pixels?: number;
  search?: string;
  marks?: boolean;
}

export interface TimelineRoutes {
  timeline: [{ subject: Subject } & Window, Timeline];
  event: [{ subject: Subject; event: number }, Linked[]];
  "find-event": [{ subject: Subject } & Search, Found];
  "find-row": [{ frame: number; position: number }, { offset?: number }];
}
