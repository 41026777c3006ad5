// The timeline's canvas, and what the pointer and the keys do on it.

import type { RefObject, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Bar } from "../data/bars";
import { counted, duration, readable } from "../data/format";
import type { Timeline } from "../data/timeline_types";
import type { Camera } from "./camera";
import { drawTimeline, type Scene, titleOf } from "./drawing";
import {
  barAt,
  LABEL_WIDTH,
  onClock,
  type PlacedTrack,
  ROW_HEIGHT,
  RULER_HEIGHT,
  type Span,
  timeAt,
  trackAt,
} from "./geometry";

const HELP =
  "A click selects, and a drag measures. W and S or Ctrl+wheel zoom; A and D or Shift+drag pan; F fits the selection.";

/** A press that moves less than this is a click. */
const LEAST_DRAG_PIXELS = 4;

function describe(bar: Bar, timeline: Timeline): string {
  const others = bar.events > 1 ? ` and ${counted(bar.events - 1, "more event")}` : "";
  const name = readable(bar.name, "symbol");
  return `${duration(bar.durationNs)} at ${onClock(timeline, bar.fromNs)} ns: ${name}${others}`;
}

/** The keys work while the pointer is on the timeline, or the focus is. */
function useKeys(area: RefObject<HTMLElement>, actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).closest("input, select, .editor");
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (area.current?.matches(":hover, :focus")) latest.current[event.key.toLowerCase()]?.();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [area]);
}

interface Props {
  scene: Scene;
  camera: Camera;
  scroller: RefObject<HTMLDivElement>;
  isBusy: boolean;
  onScroll: (top: number) => void;
  onSelect: (number?: number) => void;
  onMeasure: (span?: Span) => void;
  onFold: (track: PlacedTrack) => void;
}

export function Board(props: Props): VNode {
  const { scene, camera, scroller, onSelect, onMeasure } = props;
  const { timeline, layout, view, selection, measure } = scene;
  const canvas = useRef<HTMLCanvasElement>(null);
  const pointerX = useRef<number>();
  const press = useRef<{ x: number; ns: number; isDrag: boolean }>();
  const [hint, setHint] = useState<string>();
  // The page is rendered far more often than the scene changes.
  const latestScene = useRef(scene);
  latestScene.current = scene;
  const settings = JSON.stringify([view, measure, scene.isSearching, layout.laneOfRow]);
  useLayoutEffect(() => {
    if (canvas.current) drawTimeline(canvas.current, latestScene.current);
  }, [timeline, selection, scene.theme, settings]);

  const barUnder = (event: MouseEvent): Bar | undefined =>
    barAt(timeline, layout, view, [event.offsetX, event.offsetY]);
  const labelUnder = (event: MouseEvent): PlacedTrack | undefined =>
    event.offsetX < LABEL_WIDTH ? trackAt(layout, view, event.offsetY) : undefined;
  const zoom = (factor: number): void =>
    camera.scale(factor, pointerX.current && timeAt(view, pointerX.current));
  const fitSelection = (): void => {
    const { from_ns: from = null, duration_ns: length } = selection?.event ?? {};
    const span = measure ?? (from === null ? undefined : [from, from + (length ?? 0)]);
    if (span) camera.fit(span, 0.1);
  };
  const clear = (): void => {
    onSelect(undefined);
    onMeasure(undefined);
  };
  useKeys(scroller, {
    w: () => zoom(0.6),
    "+": () => zoom(0.6),
    s: () => zoom(1 / 0.6),
    "-": () => zoom(1 / 0.6),
    a: () => camera.pan(-0.2),
    arrowleft: () => camera.pan(-0.2),
    d: () => camera.pan(0.2),
    arrowright: () => camera.pan(0.2),
    f: fitSelection,
    escape: clear,
  });

  const plotWidth = view.width - LABEL_WIDTH;
  const onWheel = (event: WheelEvent): void => {
    const isZoom = event.ctrlKey || event.metaKey;
    if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
    event.preventDefault();
    if (isZoom) zoom(Math.exp(Math.max(-60, Math.min(event.deltaY, 60)) / 150));
    else camera.pan(event.deltaX / plotWidth);
  };
  const onPointerDown = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    press.current = { x: event.offsetX, ns: timeAt(view, event.offsetX), isDrag: false };
    canvas.current?.setPointerCapture(event.pointerId);
  };
  const onPointerMove = (event: PointerEvent): void => {
    pointerX.current = event.offsetX;
    const start = press.current;
    if (!start) {
      const [bar, track] = [barUnder(event), labelUnder(event)];
      const ofTrack = track && `${titleOf(track)} of ${readable(track.process, "text")}`;
      setHint(bar ? describe(bar, timeline) : ofTrack);
      return;
    }
    start.isDrag ||= Math.abs(event.offsetX - start.x) >= LEAST_DRAG_PIXELS;
    if (!start.isDrag) return;
    const ns = timeAt(view, Math.min(event.offsetX, view.width));
    if (event.shiftKey || event.pointerType === "touch")
      camera.pan((start.ns - ns) / (view.toNs - view.fromNs));
    else onMeasure([Math.round(Math.min(start.ns, ns)), Math.round(Math.max(start.ns, ns))]);
  };
  const onPointerUp = (event: PointerEvent): void => {
    const isClick = press.current?.isDrag === false;
    press.current = undefined;
    if (!isClick) return;
    const track = labelUnder(event);
    if (track) return props.onFold(track);
    onMeasure(undefined);
    onSelect(barUnder(event)?.number);
  };
  const onDblClick = (event: MouseEvent): void => {
    const bar = barUnder(event);
    if (bar) camera.fit([bar.fromNs, bar.fromNs + bar.durationNs], 0.1);
  };

  const fullHeight = RULER_HEIGHT + layout.laneOfRow.length * ROW_HEIGHT + 2;
  return (
    <>
      <div
        class="timeline"
        ref={scroller}
        tabIndex={0}
        aria-busy={props.isBusy}
        data-bars={timeline.lanes.some((lane) => lane.length > 0)}
        style={{ "--full-height": `${fullHeight}px` }}
        onScroll={(event) => props.onScroll(event.currentTarget.scrollTop)}
      >
        <div style={{ height: fullHeight }}>
          <canvas
            ref={canvas}
            style={{ width: view.width, height: Math.min(view.height, fullHeight) }}
            onWheel={onWheel}
            onPointerDown={onPointerDown}
            onPointerMove={onPointerMove}
            onPointerUp={onPointerUp}
            onPointerCancel={() => (press.current = undefined)}
            onPointerLeave={() => setHint((pointerX.current = undefined))}
            onDblClick={onDblClick}
          />
        </div>
      </div>
      <p class={hint ? "hint" : "hint muted"}>{hint ?? HELP}</p>
    </>
  );
}
