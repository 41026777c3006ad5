// All that is known of the selected event.

import type { VNode } from "preact";
import { counted, duration, printable, readable, whole } from "../data/format";
import { ask, isExport } from "../data/server";
import type { Linked, Timeline } from "../data/timeline_types";
import type { Frame, Subject } from "../data/types";
import { Busy, When } from "../parts/messages";
import { useLoad } from "../state/load";
import { currentPlace, linkTo } from "../state/location";
import { RowEntries } from "../table/detail";
import { onClock } from "./geometry";
import { selectEvent } from "./place";
import type { Selection } from "./selection";

const COLUMNS = ["args", "category", "source"];
const ROLES_OF_WORK = ["compute", "comm", "copy"];

function EventLink({ event }: { event: Linked }): VNode {
  return (
    <a href={linkTo({ ...currentPlace(), event: String(event.number) })} title={event.name}>
      <span>{readable(event.name, "symbol") || "(no name)"}</span>
      <small>{event.duration_ns !== null && duration(event.duration_ns)}</small>
    </a>
  );
}

function EventList({ title, events }: { title: string; events: Linked[] }): VNode | null {
  if (events.length === 0) return null;
  return (
    <>
      <h4>{title}</h4>
      <nav class="list inline" aria-label={title}>
        {events.map((event) => (
          <EventLink event={event} />
        ))}
      </nav>
    </>
  );
}

function Arguments({
  subject,
  table,
  number,
}: {
  subject: Subject;
  table: Frame;
  number: number;
}): VNode {
  const row = { frame: table.frame, position: number };
  const loaded = useLoad(row, () => ask("find-row", row));
  return (
    <When loaded={loaded}>
      {({ offset }) =>
        offset === undefined ? (
          <p class="muted">
            {isExport
              ? "This exported page has the details of the longest events only."
              : "The table does not reach as far as this event."}
          </p>
        ) : (
          <RowEntries subject={subject} frame={table} index={offset} columns={COLUMNS} />
        )
      }
    </When>
  );
}

function kindOf({ role, meaning }: Linked): string {
  if (role === "gap") return `Idle gap, mostly of the cause ${meaning}`;
  return role === "path" ? `On the critical path, as ${meaning}` : role;
}

function timeOf({ from_ns: fromNs, duration_ns: durationNs }: Linked, timeline: Timeline): string {
  const length = durationNs === null ? "no duration" : duration(durationNs);
  return fromNs === null ? "no time" : `${length} at ${onClock(timeline, fromNs)} ns`;
}

interface Props {
  subject: Subject;
  selection: Selection;
  timeline: Timeline;
  /** The table `events`, once it is whole. */
  table?: Frame;
}

export function Selected({ subject, selection, timeline, table }: Props): VNode {
  const { event, related, path, work } = selection;
  const launched = event.device_events ?? 0;
  return (
    <aside class="selected" aria-label="Selected event" data-event={event.number}>
      <header class="row">
        <h3 class="grow" title={event.name}>
          {printable(event.name)}
        </h3>
        <span class="muted">
          {kindOf(event)} · {timeOf(event, timeline)}
        </span>
        <button class="quiet" aria-label="Clear the selection" onClick={() => selectEvent()}>
          ✕
        </button>
      </header>
      <div>
        {related.map(([title, other]) => (
          <EventList title={title} events={[other]} />
        ))}
        {ROLES_OF_WORK.includes(event.role) && event.launch === undefined && (
          <p class="muted">The trace does not show which call launched it.</p>
        )}
        <EventList title="Device work" events={work} />
        {launched > 1 && (
          <p class="muted">
            {work.length < launched && `${whole(work.length)} of `}
            {counted(launched, "event")}, {duration(event.device_ns ?? 0)} in all
          </p>
        )}
      </div>
      <div>
        <EventList title="Call path" events={path} />
      </div>
      <div class="entries">
        {event.is_row &&
          (table ? <Arguments subject={subject} table={table} number={event.number} /> : <Busy />)}
      </div>
    </aside>
  );
}
