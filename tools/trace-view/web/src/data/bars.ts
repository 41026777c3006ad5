// The bars in an answer of the route `timeline`.

import type { Timeline } from "./timeline_types";

const NUMBERS_PER_BAR = 5;
const NUMBERS_PER_FILL = 3;

/** One event, or several neighbours that are too narrow to tell apart. */
export interface Bar {
  fromNs: number;
  durationNs: number;
  name: string;
  events: number;
  number: number;
  coveredNs: number;
  meaning: string;
  matches: number;
}

export function* barsIn(
  timeline: Timeline,
  lane: number,
  fromNs = 0,
  toNs = Infinity,
): Generator<Bar> {
  const position = timeline.lane_numbers.indexOf(lane);
  const numbers = timeline.lanes[position] ?? [];
  const fills = timeline.fills[position] ?? [];
  for (let bar = 0; bar * NUMBERS_PER_BAR < numbers.length; bar++) {
    const numberAt = (offset: number): number => numbers[bar * NUMBERS_PER_BAR + offset] ?? 0;
    const fillAt = (offset: number): number => fills[bar * NUMBERS_PER_FILL + offset] ?? 0;
    if (numberAt(0) > toNs) return;
    if (numberAt(0) + numberAt(1) < fromNs) continue;
    yield {
      fromNs: numberAt(0),
      durationNs: numberAt(1),
      name: timeline.names[numberAt(2)] ?? "",
      events: numberAt(3),
      number: numberAt(4),
      coveredNs: fillAt(0),
      meaning: timeline.names[fillAt(1)] ?? "",
      matches: fillAt(2),
    };
  }
}

/** The same bars, of which those with a name that `isMatch` count as found. */
export function withMatches(timeline: Timeline, isMatch: (name: string) => boolean): Timeline {
  const fills = timeline.lane_numbers.map((lane) =>
    [...barsIn(timeline, lane)].flatMap((bar) => [
      bar.coveredNs,
      timeline.names.indexOf(bar.meaning),
      Number(isMatch(bar.name)),
    ]),
  );
  return { ...timeline, fills };
}
