// One row in full, with each argument as a tree.

import type { ComponentChildren, VNode } from "preact";
import { isText, printable, readable } from "../data/format";
import { ask, isExport } from "../data/server";
import type { Cell, Column, Frame, Row, Subject, TreeNode } from "../data/types";
import { When } from "../parts/messages";
import { useLoad } from "../state/load";
import { cellOf } from "./cells";

interface Entry {
  column: Column;
  cell: Cell;
  tree?: TreeNode | null;
}

const isArgument = ({ name }: Column): boolean => /^arg\d+$/.test(name);

/** The table has arguments in short, so the trees are of the same row of the table that has them whole. */
async function wholeArguments(
  subject: Subject,
  frame: Frame,
  position: number,
): Promise<(name: string) => Cell> {
  if (isExport || "sql" in subject || !frame.columns.some(isArgument)) return () => null;
  const options = { ...subject.options, "full-arguments": "" };
  const { tables } = await ask("open", { subject: { ...subject, options } });
  const table = tables.find(({ name }) => name === frame.name);
  const [row] = table ? await ask("rows", { frame: table.frame, offset: position, count: 1 }) : [];
  return (name) => (table && row ? cellOf(table, row, name) : null);
}

async function loadEntries(subject: Subject, frame: Frame, index: number): Promise<Entry[]> {
  const [row] = await ask("rows", { frame: frame.frame, offset: index, count: 1 });
  if (!row) return [];
  const wholeOf = await wholeArguments(subject, frame, row[0]);
  const entries = frame.columns.map((column) => ({
    column,
    cell: cellOf(frame, row, column.name),
  }));
  const texts = entries.map(({ column, cell }) =>
    isArgument(column) || column.unit === "json" ? String(wholeOf(column.name) ?? cell ?? "") : "",
  );
  const trees = await ask("trees", { texts });
  return entries
    .map((entry, i) => ({ ...entry, tree: trees[i] }))
    .filter(({ cell }) => cell !== null);
}

function Tree({ node }: { node: TreeNode }): VNode {
  const isFlatList =
    node.items.length > 0 && node.items.every((item) => item.key === "" && item.items.length === 0);
  const inline = isFlatList
    ? `${node.text}[${node.items.map((item) => item.text).join(", ")}]`
    : node.text;
  const label = (
    <>
      {node.key && <span class="key">{printable(node.key)} </span>}
      {printable(inline)}
    </>
  );
  if (node.items.length === 0 || isFlatList) return <li>{label}</li>;
  return (
    <li>
      <details open>
        <summary>{label}</summary>
        <ul>
          {node.items.map((item) => (
            <Tree node={item} />
          ))}
        </ul>
      </details>
    </li>
  );
}

function Value({ column, cell, tree }: Entry): VNode {
  if (tree)
    return (
      <ul class="tree">
        {(tree.text ? [tree] : tree.items).map((node) => (
          <Tree node={node} />
        ))}
      </ul>
    );
  const short = readable(cell, column.unit);
  if (isText(column.unit) || short === String(cell))
    return <>{String(cell).split("\n").map(printable).join("\n")}</>;
  return (
    <>
      {short} <span class="muted">({cell})</span>
    </>
  );
}

interface RowProps {
  subject: Subject;
  frame: Frame;
  index: number;
}

/** With `columns`, it has only those, in that order. */
export function RowEntries({
  subject,
  frame,
  index,
  columns,
}: RowProps & { columns?: string[] }): VNode {
  const entries = useLoad([frame.frame, index], () => loadEntries(subject, frame, index));
  const chosenOf = (all: Entry[]): Entry[] =>
    columns?.flatMap((name) => all.filter(({ column }) => column.name === name)) ?? all;
  return (
    <When loaded={entries}>
      {(all) => (
        <dl>
          {chosenOf(all).map((entry) => (
            <>
              <dt>{entry.column.name}</dt>
              <dd>
                <Value {...entry} />
              </dd>
            </>
          ))}
        </dl>
      )}
    </When>
  );
}

export type LinksOf = (frame: Frame, row: Row) => ComponentChildren;

export function Detail({
  subject,
  frame,
  index,
  linksOf,
  onClose,
}: RowProps & { linksOf?: LinksOf; onClose: () => void }): VNode {
  const page = { frame: frame.frame, offset: index, count: 1 };
  const links = useLoad(page, async () =>
    (await ask("rows", page)).map((row) => linksOf?.(frame, row)),
  );
  return (
    <aside class="detail" aria-label="Row detail">
      <header class="row">
        <h3 class="grow">Row {index + 1}</h3>
        <button class="quiet" aria-label="Close the detail" onClick={onClose}>
          ✕
        </button>
      </header>
      {links.value}
      <RowEntries subject={subject} frame={frame} index={index} />
    </aside>
  );
}
