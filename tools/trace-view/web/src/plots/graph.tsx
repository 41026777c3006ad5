// The HLO graph, as Graphviz lays it out in a worker.

import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted } from "../data/format";
import { isExport, startWorker } from "../data/server";
import { Busy, Empty, Failure } from "../parts/messages";
import { adjust, currentPlace, go, optionKey, type Place, usePlace } from "../state/location";
import type { GraphReply } from "../workers/graph";
import { Panel } from "./chart";
import { type Point, useGestures } from "./gestures";
import { ZoomButtons } from "./zoom_buttons";

/** More take long to lay out, and cannot be read. */
const MOST_NODES = 400;

const PIXELS_PER_POINT = 4 / 3;

function useLayout(dot: string, isWanted: boolean): GraphReply | undefined {
  const [reply, setReply] = useState<GraphReply>();
  useEffect(() => {
    setReply(undefined);
    if (!isWanted) return;
    const worker = startWorker("graph");
    worker.onmessage = ({ data }: MessageEvent<GraphReply>) => setReply(data);
    worker.postMessage(dot);
    return () => worker.terminate();
  }, [dot, isWanted]);
  return reply;
}

/** A name that its label cuts is whole in its id. */
const nameOf = (node: Element): string =>
  node.id.startsWith("%") ? node.id.slice(1) : (node.querySelector("text")?.textContent ?? "");

function openNode(event: Event): void {
  const node = (event.target as Element).closest(".node");
  const isChosen = !(event instanceof KeyboardEvent) || event.key === "Enter";
  if (node && isChosen && !isExport) go({ ...currentPlace(), [optionKey("node")]: nameOf(node) });
}

function zoomOf(place: Place): number {
  const zoom = Number(place["graph-zoom"]);
  return zoom > 0 ? Math.min(Math.max(zoom, 0.02), 20) : 1;
}

function zoomBy(factor: number): void {
  const zoom = Number((zoomOf(currentPlace()) * factor).toPrecision(3));
  adjust({ "graph-zoom": zoom === 1 ? "" : String(zoom) });
}

/** At zoom 1 it fits the width of the box, as far as it can then still be read. */
function resize(picture: SVGSVGElement, box: HTMLElement): void {
  const natural = picture.viewBox.baseVal.width * PIXELS_PER_POINT;
  const fitting = Math.min(natural, Math.max(box.clientWidth - 8, natural * 0.6));
  picture.setAttribute("width", String(zoomOf(currentPlace()) * fitting));
}

function centreOnChosenNode(box: HTMLElement): void {
  const nodes = [...box.querySelectorAll(".node")];
  const chosen = currentPlace()[optionKey("node")]?.replace(/^%|\{[^{]*\}$/g, "");
  const inner = (
    nodes.find((node) => nameOf(node) === chosen) ?? nodes.at(-1)
  )?.getBoundingClientRect();
  const outer = box.getBoundingClientRect();
  if (inner)
    box.scrollBy(
      inner.x + inner.width / 2 - outer.x - outer.width / 2,
      inner.y - outer.y - outer.height / 2,
    );
}

function Drawing({ svg, zoom }: { svg: string; zoom: number }): VNode {
  const box = useRef<HTMLDivElement>(null);
  /** The point that the next zoom leaves where it is, if that is not the middle. */
  const anchor = useRef<Point>();

  useEffect(() => {
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml").querySelector("svg");
    if (!box.current || !picture) return;
    picture.removeAttribute("height");
    resize(picture, box.current);
    for (const node of picture.querySelectorAll(".node")) node.setAttribute("tabindex", "0");
    box.current.replaceChildren(picture);
    centreOnChosenNode(box.current);
  }, [svg]);

  useLayoutEffect(() => {
    const picture = box.current?.querySelector("svg");
    if (!box.current || !picture) return;
    const outer = box.current.getBoundingClientRect();
    const { x, y } = anchor.current ?? { x: outer.width / 2, y: outer.height / 2 };
    anchor.current = undefined;
    const before = picture.getBoundingClientRect();
    resize(picture, box.current);
    const after = picture.getBoundingClientRect();
    const growth = after.width / before.width;
    box.current.scrollBy(
      after.x + (outer.x + x - before.x) * growth - outer.x - x,
      after.y + (outer.y + y - before.y) * growth - outer.y - y,
    );
  }, [zoom]);

  useGestures(box, {
    onZoom: (at, factor) => {
      anchor.current = at;
      zoomBy(factor);
    },
    onDrag: (from) => {
      const node = box.current;
      if (!node || from.x > node.clientWidth || from.y > node.clientHeight) return undefined;
      const [left, top] = [node.scrollLeft + from.x, node.scrollTop + from.y];
      return { move: ({ x, y }) => node.scrollTo(left - x, top - y) };
    },
  });
  return <div class="drawing" ref={box} onClick={openNode} onKeyDown={openNode} />;
}

export function Graph({ dot }: { dot: string }): VNode {
  const nodes = dot.match(/^n\d+ \[/gm)?.length ?? 0;
  const [forced, setForced] = useState("");
  const zoom = zoomOf(usePlace());
  const isWanted = nodes <= MOST_NODES || forced === dot;
  const reply = useLayout(dot, isWanted);
  const tools = (
    <ZoomButtons
      isZoomed={zoom !== 1}
      hint="Drag the graph to move it. The wheel with Ctrl zooms."
      onZoom={zoomBy}
      onReset={() => adjust({ "graph-zoom": "" })}
    />
  );
  if (!isWanted) {
    return (
      <Empty title={`This graph has ${counted(nodes, "node")}`}>
        <p>Name an instruction under Node to see what is near it, or merge the fusions.</p>
        <button onClick={() => setForced(dot)}>Draw it all</button>
      </Empty>
    );
  }
  return (
    <Panel
      title={isExport ? "Graph" : "Graph: drag it, or click a node to see what is near it"}
      tools={tools}
    >
      {!reply ? (
        <Busy />
      ) : "error" in reply ? (
        <Failure error={reply.error} />
      ) : (
        <Drawing svg={reply.svg} zoom={zoom} />
      )}
    </Panel>
  );
}
