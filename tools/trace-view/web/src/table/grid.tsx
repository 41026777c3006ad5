// The virtualised grid: only the rows in sight exist.

import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Column, Frame, Row } from "../data/types";
import { Failure } from "../parts/messages";
import { useSize } from "../state/screen";
import { CellView, fittingWidth } from "./cells";
import { Heading } from "./heading";
import { ROW_HEIGHT, useScrolling, useSidewaysPosition } from "./scrolling";
import { shownColumns, type View } from "./view";
import { type Fetched, useRows } from "./window";

const HEADING_HEIGHT = 60;

interface Props {
  frame: Frame;
  view: View;
  isBusy: boolean;
  selected?: number;
  onSelect: (index?: number) => void;
  /** A click or Enter, where that leads somewhere. */
  onOpen?: (row: Row) => void;
  isMarked?: (row: Row) => boolean;
}

/** A column's width is set by the first rows that are seen, and after that only by the user. */
function useWidths(
  fetched?: Fetched,
): [(column: Column) => number, (column: Column, width?: number) => void] {
  const fitted = useRef(new Map<string, number>());
  const [chosen, setChosen] = useState(new Map<string, number>());
  const widthOf = (column: Column): number => {
    if (fetched && !fitted.current.has(column.name)) {
      fitted.current.set(column.name, fittingWidth(fetched.frame, fetched.rows, column, 400));
    }
    return chosen.get(column.name) ?? fitted.current.get(column.name) ?? 120;
  };
  const resize = (column: Column, width?: number): void => {
    const fitting = (): number =>
      fetched ? fittingWidth(fetched.frame, fetched.rows, column, 2000) : 120;
    setChosen(new Map(chosen).set(column.name, Math.max(48, width ?? fitting())));
  };
  return [widthOf, resize];
}

export function Grid({
  frame: wanted,
  view,
  isBusy,
  selected,
  onSelect,
  onOpen,
  isMarked,
}: Props): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const visible = height && Math.max(1, Math.floor((height - HEADING_HEIGHT) / ROW_HEIGHT));
  const { first, travel, onScroll, reveal } = useScrolling(scroller, {
    frame: wanted,
    view,
    visible,
    selected,
  });
  const { value: fetched, error, isLoading } = useRows(wanted, first, visible);
  useSidewaysPosition(scroller, fetched?.frame);
  const [widthOf, resize] = useWidths(fetched);
  const frame = fetched?.frame ?? wanted;
  const columns = shownColumns(frame, view);
  const rowAt = (index: number): Row | undefined => fetched?.rows[index - fetched.offset];

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== scroller.current) return;
    const from = selected ?? first - 1;
    const targets: Record<string, number> = {
      ArrowDown: from + 1,
      ArrowUp: from - 1,
      PageDown: from + visible,
      PageUp: from - visible,
      Home: 0,
      End: wanted.size - 1,
    };
    const target = targets[event.key];
    const row = rowAt(from);
    if (event.key === "Escape") onSelect(undefined);
    if (event.key === "Enter" && row) onOpen?.(row);
    if (target === undefined || wanted.size === 0) return;
    event.preventDefault();
    const index = Math.max(0, Math.min(target, wanted.size - 1));
    if (index === selected) reveal();
    else onSelect(index);
  };

  const line = (index: number): VNode => {
    const row = rowAt(index);
    return (
      <div
        key={index}
        role="row"
        aria-rowindex={index + 2}
        aria-selected={index === selected}
        class={row && isMarked?.(row) ? "marked" : ""}
        onClick={() => (onOpen && row ? onOpen(row) : onSelect(index))}
      >
        {row && columns.map((column) => <CellView frame={frame} row={row} column={column} />)}
      </div>
    );
  };

  return (
    <div
      class="grid"
      role="grid"
      ref={scroller}
      tabIndex={0}
      aria-label={frame.name}
      aria-rowcount={frame.size + 1}
      aria-busy={isBusy || isLoading}
      style={{ "--columns": columns.map((column) => `${widthOf(column)}px`).join(" ") }}
      onScroll={onScroll}
      onKeyDown={onKeyDown}
    >
      <div class="sheet" style={{ height }}>
        <div role="row" class="headings" style={{ height: HEADING_HEIGHT }}>
          {columns.map((column) => (
            <Heading
              key={column.name}
              column={column}
              view={view}
              width={widthOf(column)}
              onResize={(width) => resize(column, width)}
            />
          ))}
        </div>
        <Failure error={error} />
        {Array.from({ length: Math.max(0, Math.min(visible + 1, frame.size - first)) }, (_, i) =>
          line(first + i),
        )}
        {frame.size === 0 && <p class="no-rows">No rows.</p>}
      </div>
      <div style={{ height: travel }} />
    </div>
  );
}
