// The zoomable timeline of events. What was fetched last is stretched until the new bins arrive.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { counted, duration, readable } from "../data/format";
import { ask, isExport } from "../data/server";
import type { Timeline } from "../data/timeline_types";
import type { Frame, Subject } from "../data/types";
import { Failure, When } from "../parts/messages";
import { useLoad } from "../state/load";
import { adjust, usePlace } from "../state/location";
import { useSize, useTheme } from "../state/screen";
import { Panel } from "./chart";
import {
  drawTimeline,
  LABEL_WIDTH,
  LANE_HEIGHT,
  laneCount,
  RULER_HEIGHT,
  type Slice,
  sliceAt,
  timeAt,
  type Viewport,
} from "./timeline_canvas";

type Span = [fromNs: number, toNs: number];

const MOST_HEIGHT = 460;

function spanIn(text: string): Span | undefined {
  const [from = 0, to = 0] = text.split(":").map(Number);
  return from >= 0 && to > from ? [Math.floor(from), Math.ceil(to)] : undefined;
}

/** Follows `value`, but changes at most once in that time. */
function useThrottled<Value>(value: Value, milliseconds: number): Value {
  const [slow, setSlow] = useState(value);
  const latest = useRef(value);
  latest.current = value;
  const lags = JSON.stringify(slow) !== JSON.stringify(value);
  useEffect(() => {
    if (!lags) return;
    const timer = setInterval(() => setSlow(latest.current), milliseconds);
    return () => clearInterval(timer);
  }, [lags, milliseconds]);
  return slow;
}

/** The URL has it, but gets it only when a gesture rests, since browsers limit changes to the history. */
function useZoom(): [Span | undefined, (zoom?: Span) => void] {
  const REST_MS = 200;
  const inUrl = usePlace().zoom ?? "";
  const [pending, setPending] = useState<string>();
  useEffect(() => {
    if (pending === undefined) return;
    const timer = setTimeout(() => {
      adjust({ zoom: pending });
      setPending(undefined);
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [pending]);
  return [spanIn(pending ?? inUrl), (zoom) => setPending(zoom?.join(":") ?? "")];
}

function describe(slice: Slice): string {
  const others = slice.events > 1 ? ` and ${counted(slice.events - 1, "more event")}` : "";
  return `${duration(slice.durationNs)} at ${slice.startNs / 1e6} ms: ${readable(slice.name, "symbol")}${others}`;
}

function omissions({ untimed, too_deep: tooDeep }: Timeline): string {
  const parts = [
    untimed > 0 && `${counted(untimed, "event")} without a time`,
    tooDeep > 0 && `${counted(tooDeep, "event")} nested too deep`,
  ];
  return parts.some(Boolean) ? `Not drawn: ${parts.filter(Boolean).join(" and ")}.` : "";
}

function Lanes({ frame }: { frame: Frame }): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(scroller);
  const theme = useTheme();
  const [zoom, setZoom] = useZoom();
  const [scrollTop, setScrollTop] = useState(0);
  const [hovered, setHovered] = useState<Slice>();

  const asked = useThrottled(
    { zoom, width, firstLane: Math.max(0, 10 * Math.floor(scrollTop / LANE_HEIGHT / 10) - 10) },
    60,
  );
  const {
    value: timeline,
    error,
    isLoading,
  } = useLoad([frame.frame, asked], () =>
    ask("timeline", {
      frame: frame.frame,
      from_ns: asked.zoom?.[0] ?? 0,
      to_ns: asked.zoom?.[1],
      pixels: Math.max(1, asked.width - LABEL_WIDTH),
      first_lane: asked.firstLane,
      lanes: Math.ceil(MOST_HEIGHT / LANE_HEIGHT) + 25,
    }),
  );

  const wholeNs = Math.max(1, timeline?.span_ns ?? 1);
  const [fromNs, toNs] = zoom ?? [0, wholeNs];
  const view: Viewport = { fromNs, toNs, scrollTop, width, height };
  useEffect(() => {
    if (canvas.current && timeline)
      drawTimeline(canvas.current, timeline, { fromNs, toNs, scrollTop, width, height }, theme);
  }, [timeline, fromNs, toNs, scrollTop, width, height, theme]);

  const show = (from: number, length: number): void => {
    const kept = Math.round(Math.max(20, length));
    const start = Math.round(Math.max(0, Math.min(from, wholeNs - kept)));
    setZoom(kept >= wholeNs ? undefined : [start, start + kept]);
  };
  const scale = (factor: number, aroundNs = (fromNs + toNs) / 2): void =>
    show(aroundNs - (aroundNs - fromNs) * factor, (toNs - fromNs) * factor);
  const pan = (share: number): void => show(fromNs + (toNs - fromNs) * share, toNs - fromNs);

  const onKeyDown = (event: KeyboardEvent): void => {
    const moves: [string[], () => void][] = [
      [["w", "+"], () => scale(0.6)],
      [["s", "-"], () => scale(1 / 0.6)],
      [["a", "ArrowLeft"], () => pan(-0.2)],
      [["d", "ArrowRight"], () => pan(0.2)],
    ];
    if (!event.ctrlKey && !event.metaKey && !event.altKey)
      moves.find(([keys]) => keys.includes(event.key))?.[1]();
  };
  const onWheel = (event: WheelEvent): void => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    scale(
      Math.exp(Math.max(-60, Math.min(event.deltaY, 60)) / 150),
      timeAt(view, Math.max(LABEL_WIDTH, event.offsetX)),
    );
  };
  const onPointerMove = (event: PointerEvent): void => {
    if (event.buttons === 1) pan(-event.movementX / (width - LABEL_WIDTH));
    else setHovered(timeline && sliceAt(timeline, view, event.offsetX, event.offsetY));
  };

  const fullHeight = RULER_HEIGHT + (timeline ? laneCount(timeline) : 0) * LANE_HEIGHT + 2;
  const tools = (
    <>
      <span class="muted" aria-label="Time in sight">
        {timeline && duration(toNs - fromNs)}
      </span>
      <button aria-label="Zoom in" onClick={() => scale(0.5)}>
        +
      </button>
      <button aria-label="Zoom out" onClick={() => scale(2)}>
        −
      </button>
      <button disabled={!zoom} onClick={() => setZoom(undefined)}>
        Show all
      </button>
    </>
  );
  return (
    <Panel title="Timeline" tools={tools}>
      <Failure error={error} />
      <div
        class="timeline"
        ref={scroller}
        tabIndex={0}
        aria-busy={isLoading}
        style={{ height: Math.min(fullHeight, MOST_HEIGHT) }}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
      >
        <canvas
          ref={canvas}
          style={{ width, height }}
          onWheel={onWheel}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setHovered(undefined)}
          onDblClick={() =>
            hovered && show(hovered.startNs - hovered.durationNs * 0.1, hovered.durationNs * 1.2)
          }
        />
        <div style={{ height: Math.max(0, fullHeight - height) }} />
      </div>
      <p class={hovered ? "hint" : "hint muted"}>
        {hovered
          ? describe(hovered)
          : `Ctrl+wheel or W and S zoom; dragging or A and D pan; a double click fits an event. ${timeline ? omissions(timeline) : ""}`}
      </p>
    </Panel>
  );
}

/** It does not wait for the table, whose arguments take most of the time to read. */
export function EventTimeline({ subject }: { subject: Subject }): VNode {
  const loaded = useLoad(subject, () =>
    ask("open", { subject: isExport ? subject : { ...subject, without_args: true } }),
  );
  return (
    <When loaded={loaded}>{({ tables: [events] }) => events && <Lanes frame={events} />}</When>
  );
}
