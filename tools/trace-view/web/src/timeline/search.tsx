// The search for events by name, and the links from other pages that make use of it.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { whole } from "../data/format";
import { ask } from "../data/server";
import type { Found, Move } from "../data/timeline_types";
import type { Subject } from "../data/types";
import { useAction } from "../state/load";
import { adjust, currentPlace, usePlace } from "../state/location";
import { eventIn, selectEvent } from "./place";

function countOf({ matches = 0, position = 0, event }: Found, selected?: number): string {
  if (matches === 0) return "No event has that name";
  return event === selected
    ? `${whole(position + 1)} of ${whole(matches)}`
    : `${whole(matches)} found`;
}

/** `isPartial` says that an exported page lacks some of the events. */
export function EventSearch({
  subject,
  isPartial,
}: {
  subject: Subject;
  isPartial: boolean;
}): VNode {
  const place = usePlace();
  const [draft, setDraft] = useState<string>();
  const [last, setLast] = useState<{ search: string; found: Found }>();
  const [lacksGap, setLacksGap] = useState(false);
  const action = useAction();
  const text = draft ?? place.find ?? "";

  const move = (direction: Move): void => {
    setDraft(undefined);
    adjust({ find: text, longest: "" });
    if (!text.trim()) return;
    action.run(async () => {
      const from = eventIn(currentPlace());
      const found = await ask("find-event", { subject, search: text, move: direction, from });
      setLast({ search: text, found });
      if (found.event !== undefined) selectEvent(found.event);
    });
  };
  const followLink = useRef(() => {});
  followLink.current = () => {
    const { gap, gap_name: name, longest } = place;
    if (longest) move("longest");
    if (!gap) return;
    action.run(async () => {
      const { event } = await ask("find-event", { subject, gap, name });
      setLacksGap(event === undefined);
      adjust({ gap: "", gap_name: "", event: event?.toString() });
    });
  };
  useEffect(() => followLink.current(), [place.gap, place.longest]);

  const status =
    last?.search === text
      ? countOf(last.found, eventIn(place)) + (isPartial ? " among the longest events" : "")
      : lacksGap && "This page has no such gap";
  return (
    <>
      <span class="muted" role="status" aria-label="Search result" aria-busy={action.isBusy}>
        {action.error ?? status}
      </span>
      <input
        type="search"
        aria-label="Find events"
        placeholder="Find events by name"
        spellcheck={false}
        value={text}
        onInput={({ currentTarget: { value } }) => {
          setDraft(value);
          if (!value) adjust({ find: "" });
        }}
        onKeyDown={(event) => event.key === "Enter" && move(event.shiftKey ? "previous" : "next")}
      />
      <button aria-label="Previous match" disabled={!text} onClick={() => move("previous")}>
        ‹
      </button>
      <button aria-label="Next match" disabled={!text} onClick={() => move("next")}>
        ›
      </button>
    </>
  );
}
