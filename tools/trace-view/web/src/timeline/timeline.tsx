// The timeline of a run's events. What was fetched last is stretched until the new bars arrive.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted, duration } from "../data/format";
import { ask } from "../data/server";
import type { Linked, Timeline, Window } from "../data/timeline_types";
import type { Frame, Subject } from "../data/types";
import { Failure, When } from "../parts/messages";
import { Panel } from "../plots/chart";
import { colourOf } from "../plots/colours";
import { type Loaded, useLoad } from "../state/load";
import { adjust, usePlace } from "../state/location";
import { useSize, useTheme } from "../state/screen";
import { Board } from "./board";
import { useCamera } from "./camera";
import {
  LABEL_WIDTH,
  layoutOf,
  pixelsPerNs,
  type PlacedTrack,
  ROW_HEIGHT,
  rowOfLane,
  RULER_HEIGHT,
  type Span,
  trackOfLane,
} from "./geometry";
import { eventIn, selectEvent, spanIn, useGesture } from "./place";
import { EventSearch } from "./search";
import { Selected } from "./selected";
import { selectionOf } from "./selection";

const MEANINGS = ["compute", "communication", "copy", "host", "input", "launch", "sync", "unknown"];

/** The tracks and the span, and the bars to show until the page knows which are in sight. */
export function outlineOf(subject: Subject): Promise<Timeline> {
  const lanes = [...Array(Math.ceil(innerHeight / ROW_HEIGHT)).keys()];
  return ask("timeline", { subject, lane_numbers: lanes, pixels: innerWidth });
}

/** Asks at most so often, and at first without the marks, which take a while to find. */
function useBars(subject: Subject, wanted: Window): Loaded<Timeline> {
  const PAUSE_MS = 60;
  const [asked, setAsked] = useState(wanted);
  const latest = useRef(wanted);
  latest.current = wanted;
  const lags = JSON.stringify(asked) !== JSON.stringify(wanted);
  useEffect(() => {
    if (!lags) return;
    const timer = setInterval(() => setAsked(latest.current), PAUSE_MS);
    return () => clearInterval(timer);
  }, [lags]);

  const hasMarks = useRef(false);
  const loaded = useLoad<Timeline>(asked, async (show) => {
    if (!hasMarks.current) show(await ask("timeline", { subject, ...asked }));
    const timeline = await ask("timeline", { subject, ...asked, marks: true });
    hasMarks.current = true;
    return timeline;
  });
  return { ...loaded, isLoading: loaded.isLoading || lags };
}

function Notes({ outline }: { outline: Timeline }): VNode {
  const theme = useTheme();
  const { untimed, too_deep: tooDeep, has_one_clock: hasOneClock, tracks } = outline;
  return (
    <p class="legend muted">
      {tracks.some(({ kind }) => kind === "idle") &&
        MEANINGS.map((meaning) => (
          <span class="key" style={{ "--colour": colourOf(meaning, theme) }}>
            {meaning}
          </span>
        ))}
      {untimed > 0 && <span>Not drawn: {counted(untimed, "event")} without a time.</span>}
      {tooDeep > 0 && <span>Not drawn: {counted(tooDeep, "event")} nested too deep.</span>}
      {!hasOneClock && <span>The recordings have different clocks, so they are not aligned.</span>}
    </p>
  );
}

interface Props {
  subject: Subject;
  /** The table `events`, once it is whole. */
  table?: Frame;
}

function TimelinePanel({ subject, table, outline }: Props & { outline: Timeline }): VNode {
  const place = usePlace();
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const theme = useTheme();
  const camera = useCamera(outline.span_ns);
  const [top, setTop] = useGesture("top");
  const [measured, setMeasured] = useGesture("measure");
  const toggled = place.folds?.split(",").map(Number) ?? [];
  const layout = layoutOf(outline.tracks, toggled);
  const { fromNs, toNs } = camera;
  const view = { fromNs, toNs, scrollTop: Number(top) || 0, width, height };
  const measure = spanIn(measured);

  // Rows are fetched in blocks, with one to spare on either side.
  const BLOCK_ROWS = 10;
  const firstRow = BLOCK_ROWS * Math.floor(view.scrollTop / ROW_HEIGHT / BLOCK_ROWS - 1);
  const lastRow = firstRow + Math.ceil(innerHeight / ROW_HEIGHT) + 3 * BLOCK_ROWS;
  const bars = useBars(subject, {
    from_ns: fromNs,
    to_ns: toNs,
    pixels: Math.max(1, (width || innerWidth) - LABEL_WIDTH),
    lane_numbers: layout.laneOfRow.slice(Math.max(0, firstRow), lastRow),
    search: place.find,
  });
  const number = eventIn(place);
  const selected = useLoad(number, async () =>
    number === undefined ? undefined : selectionOf(subject, number),
  );
  const selection = number === undefined || selected.error ? undefined : selected.value;

  const fold = ({ number: track, lanes }: PlacedTrack): void => {
    const others = toggled.filter((other) => other !== track);
    const folds = others.length < toggled.length ? others : [...others, track];
    if (lanes > 1) adjust({ folds: folds.join(",") });
  };
  const reveal = ({ from_ns: from, duration_ns: length, lane }: Linked): void => {
    if (from === null) return;
    const span: Span = [from, from + (length ?? 0)];
    const isInSight = span[0] >= fromNs && span[1] <= toNs;
    if (!isInSight || (span[1] - from) * pixelsPerNs(view) < 8) camera.fit(span, 3);
    const track = lane === null ? undefined : trackOfLane(layout, lane);
    if (lane === null || !track) return;
    if (track.isFolded && lane > track.firstLane) fold(track);
    const y = (rowOfLane(layout, track.firstLane) + lane - track.firstLane) * ROW_HEIGHT;
    const room = height - RULER_HEIGHT - ROW_HEIGHT;
    if (y < view.scrollTop || y > view.scrollTop + room)
      setTop(String(Math.max(0, Math.round(y - room / 2))));
  };

  // An event that was clicked here, or that the URL had with its view, is in sight already.
  const shownEvent = useRef(number);
  const followPlace = useRef(() => {});
  followPlace.current = () => {
    const [start, length] = /^-?\d+:\d+$/.test(place.at ?? "") ? (place.at?.split(":") ?? []) : [];
    if (start && length) {
      const from = Math.max(0, Number(BigInt(start) - BigInt(outline.origin_ns)));
      camera.fit([from, from + Number(length)], 0.5);
      adjust({ at: "", measure: `${from}:${from + Number(length)}` });
    }
    if (selection && selection.event.number !== shownEvent.current) reveal(selection.event);
    shownEvent.current = selection?.event.number ?? number;
  };
  useEffect(() => followPlace.current(), [selection, place.at]);
  useLayoutEffect(() => {
    const node = scroller.current;
    if (!node || height === 0) return;
    node.scrollTop = view.scrollTop;
    if (Math.abs(node.scrollTop - view.scrollTop) >= 1) setTop(String(Math.round(node.scrollTop)));
  });

  const tools = (
    <>
      <EventSearch subject={subject} isPartial={Boolean(table?.left_out)} />
      {measure && <strong aria-label="Measured time">↔ {duration(measure[1] - measure[0])}</strong>}
      <span class="muted" aria-label="Time in sight">
        {duration(toNs - fromNs)}
      </span>
      <button aria-label="Zoom in" onClick={() => camera.scale(0.5)}>
        +
      </button>
      <button aria-label="Zoom out" onClick={() => camera.scale(2)}>
        −
      </button>
      <button disabled={!camera.isZoomed} onClick={camera.showAll}>
        Show all
      </button>
      <button onClick={() => adjust({ full: place.full ? "" : "1" })}>
        {place.full ? "Back to the page" : "Fill the window"}
      </button>
    </>
  );
  const timeline = bars.value ?? outline;
  return (
    <div class={place.full ? "events full" : "events"}>
      <Panel title="Timeline" tools={tools}>
        <Failure error={bars.error ?? selected.error} />
        <Board
          scene={{ timeline, layout, view, theme, selection, measure, isSearching: !!place.find }}
          camera={camera}
          scroller={scroller}
          isBusy={bars.isLoading || selected.isLoading}
          onScroll={(to) => Math.round(to) !== view.scrollTop && setTop(String(Math.round(to)))}
          onSelect={(clicked) => selectEvent((shownEvent.current = clicked))}
          onMeasure={(span) => setMeasured(span?.join(":") ?? "")}
          onFold={fold}
        />
        <Notes outline={outline} />
        {selection && (
          <Selected subject={subject} selection={selection} timeline={outline} table={table} />
        )}
      </Panel>
    </div>
  );
}

/** It does not wait for the table, whose arguments take most of the time to read. */
export function EventTimeline({ subject, table }: Props): VNode {
  const loaded = useLoad(subject, () => outlineOf(subject));
  return (
    <When loaded={loaded}>
      {(outline) =>
        outline.tracks.length > 0 && (
          <TimelinePanel subject={subject} table={table} outline={outline} />
        )
      }
    </When>
  );
}
