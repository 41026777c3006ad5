// The timeline's routes, for the events that an exported page holds.

import { barsIn, withMatches } from "./bars";
import { readable } from "./format";
import type { Found, Linked, Search, Timeline, Window } from "./timeline_types";

const ROLES_OF_MARKS: Record<string, string> = { idle: "gap", path: "path" };

function matcherOf(search: string): (name: string) => boolean {
  const text = search.trim().toLowerCase();
  const known = new Map<string, boolean>();
  return (name) => {
    const isMatch =
      known.get(name) ??
      [name, readable(name, "symbol")].some((form) => form.toLowerCase().includes(text));
    known.set(name, isMatch);
    return isMatch;
  };
}

function longestOf(events: Linked[]): Linked | undefined {
  return events.toSorted((left, right) => (right.duration_ns ?? 0) - (left.duration_ns ?? 0))[0];
}

export class ExportedTimeline {
  private searched?: { search: string; timeline: Timeline };

  constructor(
    private readonly timeline: Timeline,
    private readonly linked: Linked[],
    private readonly longestGaps: Record<string, number>,
  ) {}

  draw({ search }: Window): Timeline {
    if (!search) return this.timeline;
    if (this.searched?.search !== search)
      this.searched = { search, timeline: withMatches(this.timeline, matcherOf(search)) };
    return this.searched.timeline;
  }

  describe(number: number): Linked[] {
    const isHeld = this.linked.some((event) => event.number === number);
    return isHeld ? this.linked : this.fromItsBar(number);
  }

  find(asked: Search): Found {
    if ("gap" in asked) return { event: asked.name ? undefined : this.longestGaps[asked.gap] };
    const isMatch = matcherOf(asked.search);
    const found = this.linked
      .filter(({ is_row, lane, name }) => is_row && lane !== null && isMatch(name))
      .sort((left, right) => (left.from_ns ?? 0) - (right.from_ns ?? 0));
    const from = found.findIndex(({ number }) => number === asked.from);
    const longest =
      longestOf(found.filter(({ name }) => name === asked.search)) ?? longestOf(found);
    const position = {
      next: (from + 1) % found.length,
      previous: (from > 0 ? from : found.length) - 1,
      longest: found.findIndex((event) => event === longest),
    }[asked.move];
    return { matches: found.length, position, event: found[position]?.number };
  }

  /** Of most short events, the page knows only what it draws. */
  private fromItsBar(number: number): Linked[] {
    const kinds = this.timeline.tracks.flatMap(({ kind, lanes }) =>
      Array<string>(lanes).fill(kind),
    );
    return kinds.flatMap((kind, lane) =>
      [...barsIn(this.timeline, lane)]
        .filter((bar) => bar.number === number)
        .map((bar) => ({
          number,
          name: bar.name,
          role: ROLES_OF_MARKS[kind] ?? "event",
          meaning: bar.meaning,
          is_row: !(kind in ROLES_OF_MARKS),
          from_ns: bar.fromNs,
          duration_ns: bar.events === 1 ? bar.durationNs : null,
          lane,
        })),
    );
  }
}
