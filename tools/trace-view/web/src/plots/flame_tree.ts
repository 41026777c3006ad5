// A table whose rows come each before its children, as a tree of weights.

import { counted } from "../data/format";
import { derive, type Fields, numberIn, recordsOf, textIn } from "../data/records";
import { ask } from "../data/server";
import type { Frame } from "../data/types";
import { fingerprint } from "./fingerprint";

export interface FlameNode {
  /** It goes by the names on its path, so it is the same in another run. The root's is empty. */
  id: string;
  name: string;
  /** Its own, and that of the nodes below it. */
  weight: number;
  row: Fields;
  parent?: FlameNode;
  children: FlameNode[];
}

export interface FlameTree {
  root: FlameNode;
  byId: Map<string, FlameNode>;
  /** A sentence, if it lacks some of the table's rows. */
  lack: string;
}

/** Siblings of one name become one node, unless `keepsNamesakes`. */
export function treeOf(rows: Fields[], weight: string, keepsNamesakes = false): FlameTree {
  const root: FlameNode = { id: "", name: "all", weight: 0, row: {}, children: [] };
  const byId = new Map([["", root]]);
  const path = [root];
  for (const row of rows) {
    path.length = Math.min(path.length, numberIn(row.depth));
    const parent = path.at(-1) ?? root;
    const name = textIn(row.name);
    const isOther = (other?: FlameNode): boolean =>
      other !== undefined && (keepsNamesakes || other.parent !== parent || other.name !== name);
    let id = fingerprint(`${parent.id}/${name}`);
    while (isOther(byId.get(id))) id = fingerprint(`${id}+`);
    const node = byId.get(id) ?? { id, name, weight: 0, row, parent, children: [] };
    if (!byId.has(id)) parent.children.push(node);
    byId.set(id, node);
    node.weight += numberIn(row[weight]) || 0;
    path.push(node);
  }
  root.weight = root.children.reduce((sum, child) => sum + child.weight, 0);
  return { root, byId, lack: "" };
}

/** Of a huge table it takes the heaviest rows. A parent is no lighter, so they are still a tree. */
export async function loadTree(frame: Frame, weight: string): Promise<FlameTree> {
  const MOST_NODES = 30_000;
  const above = (number: string): Promise<Frame> =>
    derive(frame, { step: "limit", column: weight, relation: ">", number });
  const weighty = await above("0");
  let kept = weighty;
  if (weighty.size > MOST_NODES) {
    const sorted = await derive(weighty, { step: "sort", column: weight, descending: true });
    const [row] = await ask("rows", { frame: sorted.frame, offset: MOST_NODES, count: 1 });
    kept = await above(textIn(row?.[1 + frame.columns.findIndex(({ name }) => name === weight)]));
  }
  const lack = frame.left_out
    ? `This exported page lacks ${counted(frame.left_out, "path")}.`
    : kept.size < weighty.size
      ? `The ${counted(weighty.size - kept.size, "smallest path")} are not drawn.`
      : "";
  return { ...treeOf(await recordsOf(kept), weight), lack };
}
