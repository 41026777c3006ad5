// Runs the user's JavaScript on the distinct values of a table's columns.

import { isText } from "../data/format";
import { type Script, withSandbox } from "../data/sandbox";
import { ask, askForBytes } from "../data/server";
import type { Cell, Column, Frame } from "../data/types";

/** One worker computes while the server makes the other's next page. More would only take memory. */
const WORKERS = 2;
const FEWEST_VALUES_TO_SHARE = 100_000;

/** A worker's garbage is collected late, but goes with the worker. */
const PAGES_PER_WORKER = 6;

/** The script's result for each distinct combination of the columns' values. */
export async function evaluateDistinct(
  frame: Frame,
  read: Column[],
  script: Script,
): Promise<Cell[]> {
  const columns = read.map(({ name, unit }) => ({ name, isText: isText(unit) }));
  const asked = { frame: frame.frame, columns: read.map(({ name }) => name) };
  const { size } = await ask("values", { ...asked, offset: 0, count: 0 });
  let hasFailed = false;

  async function evaluateRange(first: number, end: number): Promise<Cell[]> {
    const results: Cell[] = [];
    const hasMore = (): boolean => !hasFailed && first + results.length < end;
    do {
      await withSandbox(script, async (evaluate) => {
        for (let page = 0; page < PAGES_PER_WORKER && hasMore(); page++) {
          const offset = first + results.length;
          const values = await askForBytes("values", {
            ...asked,
            offset,
            count: end - offset,
            templates: true,
          });
          for (const result of await evaluate({ columns, values })) results.push(result);
        }
      });
    } while (hasMore());
    return results;
  }

  const workers = size < FEWEST_VALUES_TO_SHARE ? 1 : WORKERS;
  const bound = (worker: number): number => Math.floor((size * worker) / workers);
  const ranges = Array.from({ length: workers }, (_, i) => evaluateRange(bound(i), bound(i + 1)));
  // Awaiting them in order gives the error of the first value that fails, whichever worker is ahead.
  void Promise.allSettled(ranges);
  let all: Cell[] = [];
  try {
    for (const range of ranges) all = all.concat(await range);
  } catch (error) {
    hasFailed = true;
    throw error;
  }
  return all;
}
