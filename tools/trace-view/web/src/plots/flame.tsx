// A flame graph that hangs from its root. A click on a block widens it to the whole picture.

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { printable, readable, whole } from "../data/format";
import { adjust, usePlace } from "../state/location";
import { useSize } from "../state/screen";
import type { FlameNode, FlameTree } from "./flame_tree";
import { shortened, withoutFolders } from "./labels";

const ROW_PIXELS = 22;
const CHARACTER_WIDTH = 6.7;

interface Props {
  tree: FlameTree;
  format: (weight: number) => string;
  colourOf: (node: FlameNode) => string;
  /** What there is to say of a node besides its weight. */
  describe?: (node: FlameNode) => string;
  /** What the colours mean. */
  legend?: ComponentChildren;
  /** Controls for the node that is zoomed to. */
  toolsOf?: (node: FlameNode) => ComponentChildren;
}

interface Block {
  node: FlameNode;
  /** It stands for this many children of its node, which are each too narrow to be drawn. */
  narrow?: number;
  weight: number;
  label: string;
  level: number;
  /** The weight that lies to its left. */
  left: number;
}

/** The way back up: the root and the nearest few, since a Python stack would fill the picture. */
function ancestorsOf(node: FlameNode): FlameNode[] {
  const all = [];
  for (let above = node.parent; above; above = above.parent) all.unshift(above);
  return all.filter((_, i) => i === 0 || i >= all.length - 3);
}

const nameOf = ({ name }: FlameNode): string => withoutFolders(name);

function blocksOf(top: FlameNode, pixels: number): Block[] {
  const LEAST_PIXELS = 3;
  const pixelsOf = (weight: number): number => (pixels * weight) / top.weight;
  const blocks: Block[] = [...ancestorsOf(top), top].map((node, level) => ({
    node,
    weight: top.weight,
    label: readable(nameOf(node), "symbol"),
    level,
    left: 0,
  }));
  const addBelow = (parent: FlameNode, level: number, left: number): void => {
    const children = parent.children
      .filter(({ weight }) => weight > 0)
      .sort((one, other) => other.weight - one.weight);
    const shown = children.filter(({ weight }) => pixelsOf(weight) >= LEAST_PIXELS);
    const names = shown.filter(({ weight }) => pixelsOf(weight) > 100).map(nameOf);
    shown.forEach((node, i) => {
      const { weight } = node;
      const label = names[i] && shortened(names, pixelsOf(weight) / CHARACTER_WIDTH - 1)[i];
      blocks.push({
        node,
        weight,
        label: label ?? readable(nameOf(node), "symbol"),
        level,
        left,
      });
      addBelow(node, level + 1, left);
      left += weight;
    });
    const narrow = children.slice(shown.length);
    const weight = narrow.reduce((sum, child) => sum + child.weight, 0);
    if (pixelsOf(weight) >= LEAST_PIXELS)
      blocks.push({
        node: parent,
        narrow: narrow.length,
        weight,
        label: `${whole(narrow.length)} more`,
        level,
        left,
      });
  };
  addBelow(top, blocks.length, 0);
  return blocks;
}

export function Swatch({ colour, children }: { colour: string; children: string }): VNode {
  return (
    <span>
      <span class="swatch" style={{ background: colour }} /> {children}
    </span>
  );
}

function PointedLine({ within }: { within: { current: HTMLElement | null } }): VNode {
  const [text, setText] = useState("");
  useEffect(() => {
    const listening = new AbortController();
    const tell = ({ target }: Event): void =>
      setText((target as Element).closest("button")?.title ?? "");
    for (const type of ["pointerover", "pointerleave", "focusin"])
      within.current?.addEventListener(type, tell, listening);
    return () => listening.abort();
  }, [within]);
  return <p class="pointed muted grow">{text || "A click on a block zooms to it."}</p>;
}

export function Flame({ tree, format, colourOf, describe, legend, toolsOf }: Props): VNode {
  const box = useRef<HTMLDivElement>(null);
  const { width: pixels } = useSize(box);
  const wanted = tree.byId.get(usePlace().flame ?? "");
  const top = wanted && wanted.weight > 0 ? wanted : tree.root;
  const blocks = top.weight > 0 ? blocksOf(top, pixels) : [];
  const levels = blocks.reduce((most, { level }) => Math.max(most, level + 1), 0);
  useEffect(() => box.current?.scrollTo(0, 0), [top.id]);

  const titleOf = (node: FlameNode): string =>
    [
      `${format(node.weight)}, ${readable(node.weight / tree.root.weight, "fraction")} of all`,
      describe?.(node),
      printable(node.name).slice(0, 600),
    ]
      .filter(Boolean)
      .join(" · ");
  const ancestors = new Set(ancestorsOf(top));
  const draw = ({ node, narrow, weight, label, level, left }: Block): VNode => {
    const share = weight / top.weight;
    const characters = (share * pixels) / CHARACTER_WIDTH;
    const withWeight = `${label} · ${format(narrow ? weight : node.weight)}`;
    return (
      <button
        key={narrow ? `${node.id}+` : node.id}
        class={narrow ? "narrow" : ancestors.has(node) ? "above" : ""}
        title={narrow ? `${withWeight}, each too narrow to be drawn` : titleOf(node)}
        tabIndex={share > 0.1 ? 0 : -1}
        style={{
          top: level * ROW_PIXELS,
          left: `${(100 * left) / top.weight}%`,
          width: `${100 * share}%`,
          "--tone": narrow ? "" : colourOf(node),
        }}
        onClick={() => adjust({ flame: node.id })}
      >
        {characters > 4 && (withWeight.length < characters ? withWeight : label)}
      </button>
    );
  };
  return (
    <>
      <div class="flame" ref={box}>
        {blocks.length === 0 && <p class="muted">There is nothing to draw.</p>}
        <div style={{ height: levels * ROW_PIXELS }}>{blocks.map(draw)}</div>
      </div>
      <div class="row flame-foot">
        <PointedLine within={box} />
        {legend}
        {toolsOf?.(top)}
        {top !== tree.root && <button onClick={() => adjust({ flame: "" })}>Show all</button>}
      </div>
      {tree.lack && <p class="note">{tree.lack}</p>}
    </>
  );
}
