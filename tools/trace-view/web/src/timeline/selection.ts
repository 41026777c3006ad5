// A selected event, with its links followed.

import { ask } from "../data/server";
import type { Linked } from "../data/timeline_types";
import type { Subject } from "../data/types";

const MOST_WORK = 50;

export interface Selection {
  event: Linked;
  /** What it is linked to, by the words that the page has for each link. */
  related: [string, Linked][];
  /** The calls around it, the outermost first. Device work is within its launch. */
  path: Linked[];
  /** The first of the device's events that were launched within it. */
  work: Linked[];
  arrows: [launch: Linked, work: Linked][];
}

export async function selectionOf(
  subject: Subject,
  number: number,
): Promise<Selection | undefined> {
  const all = await ask("event", { subject, event: number });
  const byNumber = new Map<number | undefined, Linked>(all.map((one) => [one.number, one]));
  const event = byNumber.get(number);
  if (!event) return undefined;

  const pathOf = (inner: Linked): Linked[] => {
    const path: Linked[] = [];
    const outerOf = ({ launch, parent }: Linked): Linked | undefined =>
      byNumber.get(launch ?? parent);
    for (let outer = outerOf(inner); outer; outer = outerOf(outer)) path.unshift(outer);
    return path;
  };
  const work = all
    .filter((other) => other.launch !== undefined && pathOf(other).includes(event))
    .sort((left, right) => (left.from_ns ?? 0) - (right.from_ns ?? 0))
    .slice(0, MOST_WORK);
  const links: [string, number | undefined][] = [
    ["Launch", event.launch],
    ["Operator", event.operator],
    ["Forward operator", event.forward],
    [event.role === "gap" ? "The host was in" : "Event", event.event],
    ["Ended by", event.next],
  ];
  return {
    event,
    related: links.flatMap(([label, other]) => {
      const linked = byNumber.get(other);
      return linked ? [[label, linked]] : [];
    }),
    path: pathOf(byNumber.get(event.event) ?? event),
    work,
    arrows: [byNumber.get(event.next) ?? event, ...work].flatMap((one) => {
      const launch = byNumber.get(one.launch);
      return launch ? [[launch, one]] : [];
    }),
  };
}
