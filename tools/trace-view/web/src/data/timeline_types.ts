// The timeline's requests and answers.

export interface Timeline {
  span_ns: number;
  untimed: number;
  too_deep: number;
  tracks: { process: string; thread: string; lanes: number }[];
  first_lane: number;
  /** Five numbers a slice: start, duration, name, the count of its events, and the first one's row. */
  lanes: number[][];
  names: string[];
}

export interface TimelineRoutes {
  timeline: [
    {
      frame: number;
      from_ns: number;
      to_ns?: number;
      pixels: number;
      first_lane: number;
      lanes: number;
    },
    Timeline,
  ];
}
