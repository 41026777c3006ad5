// Which of a frame's rows is at the top. Each table comes back where the user left it.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Frame } from "../data/types";
import { keep, kept } from "../state/kept";
import { currentPlace, only, optionsIn } from "../state/location";
import type { View } from "./view";

export const ROW_HEIGHT = 28;

/** Browsers cannot lay out much more, so in a longer table a pixel of the scroll bar is several rows. */
const MOST_PIXELS = 8_000_000;

const SUBJECT_KEYS = "page run report operation base new mode sql ref test".split(" ");

interface Position {
  /** The filters and the sort. After a change of those, the table starts at the top. */
  order: string;
  first: number;
  /** The row that was selected while the user scrolled, and so need not be in sight. */
  despite?: number;
}

function keyOf(frame: Frame): string {
  const place = currentPlace();
  const table = [location.pathname, only(place, ...SUBJECT_KEYS), optionsIn(place), frame.name];
  return JSON.stringify(table);
}

function positionIn(key: string, order: string): Position {
  const last = JSON.parse(kept(key) ?? "null") as Position | null;
  return last?.order === order ? last : { order, first: 0 };
}

/** A row that is near comes to the edge, as with the arrow keys, and a far one to the middle. */
function firstShowing(row: number, first: number, visible: number): number {
  const nearest = Math.min(row, Math.max(first, row - visible + 1));
  return Math.abs(nearest - first) > visible ? Math.max(0, row - (visible >> 1)) : nearest;
}

export interface Scrolling {
  first: number;
  /** How far the element can scroll. */
  travel: number;
  onScroll: () => void;
  /** Brings the selected row back into sight. */
  reveal: () => void;
}

interface Sight {
  frame: Frame;
  view: View;
  /** The number of rows that fit. It is 0 until the grid is laid out. */
  visible: number;
  selected?: number;
}

export function useScrolling(
  scroller: RefObject<HTMLElement>,
  { frame, view, visible, selected }: Sight,
): Scrolling {
  const [wanted, setWanted] = useState(0);
  const [reveals, setReveals] = useState(0);
  const ownTop = useRef(0);
  const lastSelected = useRef(selected);
  const lastFirst = Math.max(0, frame.size - visible);
  const travel = Math.min(lastFirst * ROW_HEIGHT, MOST_PIXELS);
  const key = `top ${keyOf(frame)}`;
  const order = JSON.stringify([view.filters, view.where, view.isUnique, view.sort]);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || visible === 0) return;
    const position = positionIn(key, order);
    // After a reload, the selection may be known only later. That is no change of it.
    if (lastSelected.current !== undefined && lastSelected.current !== selected)
      position.despite = undefined;
    lastSelected.current = selected;
    if (selected !== undefined && selected !== position.despite)
      position.first = firstShowing(selected, Math.min(position.first, lastFirst), visible);
    keep(key, JSON.stringify(position));
    setWanted(position.first);
    element.scrollTop = lastFirst > 0 ? (position.first / lastFirst) * travel : 0;
    ownTop.current = element.scrollTop;
  }, [scroller, key, order, frame.frame, selected, reveals, visible, lastFirst, travel]);

  const update = (changes: Partial<Position>): void =>
    keep(key, JSON.stringify({ ...positionIn(key, order), ...changes }));

  const onScroll = (): void => {
    const top = scroller.current?.scrollTop ?? 0;
    if (top === ownTop.current) return;
    ownTop.current = top;
    const first = travel > 0 ? Math.round((top / travel) * lastFirst) : 0;
    update({ first, despite: selected });
    setWanted(first);
  };
  const reveal = (): void => {
    update({ despite: undefined });
    setReveals(reveals + 1);
  };
  return { first: Math.min(wanted, lastFirst), travel, onScroll, reveal };
}

/** `fitted` is the frame once its columns have their widths. */
export function useSidewaysPosition(scroller: RefObject<HTMLElement>, fitted?: Frame): void {
  const key = fitted && `left ${keyOf(fitted)}`;
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !key) return;
    const note = (): void => keep(key, String(element.scrollLeft));
    element.scrollLeft = Number(kept(key) ?? element.scrollLeft);
    element.addEventListener("scroll", note);
    return () => element.removeEventListener("scroll", note);
  }, [scroller, key]);
}
