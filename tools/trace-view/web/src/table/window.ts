// Fetches the rows that are in sight.

import { ask } from "../data/server";
import type { Frame, Row } from "../data/types";
import { useLoad } from "../state/load";

const PAGE_ROWS = 100;

export interface Fetched {
  /** The one that the rows are of, which lags behind while a new one loads. */
  frame: Frame;
  offset: number;
  rows: Row[];
}

export function useRows(
  frame: Frame,
  first: number,
  visible: number,
): { value?: Fetched; error?: string; isLoading: boolean } {
  const offset = Math.max(0, Math.floor(first / PAGE_ROWS) - 1) * PAGE_ROWS;
  const count = (Math.ceil(visible / PAGE_ROWS) + 2) * PAGE_ROWS;
  return useLoad([frame.frame, offset, count], async () => {
    return { frame, offset, rows: await ask("rows", { frame: frame.frame, offset, count }) };
  });
}
