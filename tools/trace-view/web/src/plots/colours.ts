// One meaning has one colour, in every picture of the page.

import type { Theme } from "../state/screen";

/** Kinds of work and causes of lost time, as the reports name them, by their place in `--series`. */
const SERIES_OF_MEANING = new Map([
  ["compute", 0],
  ["communication", 1],
  ["straggler", 1],
  ["copy", 2],
  ["host", 3],
  ["input", 4],
  ["launch", 5],
  ["sync", 6],
]);

/** Grey, for idle time and for whatever has no known meaning. */
const NEUTRAL_SERIES = 7;

export function colourOf(meaning: string, theme: Theme): string {
  return theme.series[SERIES_OF_MEANING.get(meaning) ?? NEUTRAL_SERIES] ?? theme.muted;
}
