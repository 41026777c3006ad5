// One meaning has one colour, in every picture of the page.

import type { Theme } from "../state/screen";
import { fingerprint } from "./fingerprint";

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
  ["memory", 8],
  ["output", 9],
  ["compile", 10],
  ["device", 11],
]);

/** Grey, for idle time and for whatever has no known meaning. */
const NEUTRAL_SERIES = 7;

export function colourOf(meaning: string, theme: Theme): string {
  return theme.series[SERIES_OF_MEANING.get(meaning) ?? NEUTRAL_SERIES] ?? theme.muted;
}

/**
 * For groups without a meaning here, such as kinds of operations. A name keeps its colour from run
 * to run unless another has taken it, and none has a colour with a meaning.
 */
export function coloursOfGroups(names: string[], theme: Theme): Map<string, string | undefined> {
  const SERIES = [12, 13, 14, 15, 16, 17];
  const places = new Map<string, number>();
  for (const name of [...names].sort()) {
    let place = parseInt(fingerprint(name), 36) % SERIES.length;
    while (places.size < SERIES.length && [...places.values()].includes(place))
      place = (place + 1) % SERIES.length;
    places.set(name, place);
  }
  return new Map([...places].map(([name, place]) => [name, theme.series[SERIES[place] ?? 0]]));
}

/** A wash on which text can be read. `strength` is from 0 to 1. */
export const tint = (colour: string, strength: number): string =>
  `color-mix(in srgb, ${colour} ${Math.round(60 * strength)}%, var(--line))`;
