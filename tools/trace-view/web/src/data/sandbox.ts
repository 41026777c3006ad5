// Runs the user's JavaScript in a worker that can reach nothing, and stops it if it hangs.

import type { Batch, Program, Reply } from "../workers/sandbox";
import { functionOf } from "./parsers";
import { startWorker } from "./server";
import type { Cell, Parser } from "./types";

const PATIENCE_S = 2;

export type Evaluate = (batch: Batch) => Promise<Cell[]>;

export type Script = Omit<Program, "parsers"> & { parsers: Parser[] };

export async function withSandbox<Result>(
  script: Script,
  work: (evaluate: Evaluate) => Promise<Result>,
): Promise<Result> {
  const worker = startWorker("sandbox");
  const parsers = script.parsers.map(({ name, code }) => ({
    name,
    code,
    defines: functionOf({ name, code }),
  }));
  let timer: number | undefined;

  const evaluate: Evaluate = (batch) =>
    new Promise((resolve, reject) => {
      const hang = new Error(
        `It ran for ${PATIENCE_S} s without a result, and was stopped. Does it loop?`,
      );
      worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        clearTimeout(timer);
        if (data.kind === "working") timer = setTimeout(() => reject(hang), PATIENCE_S * 1000);
        if (data.kind === "failed") reject(new Error(data.message));
        if (data.kind === "done") resolve(data.results);
      };
      worker.onerror = (event) => {
        event.preventDefault();
        reject(new Error(event.message || "The script could not be started."));
      };
      worker.postMessage({ program: { ...script, parsers }, batch }, [batch.values]);
    });

  try {
    return await work(evaluate);
  } finally {
    clearTimeout(timer);
    worker.terminate();
  }
}

/** For an expression that needs no input. */
export async function runOnce(code: string, parsers: Parser[]): Promise<Cell> {
  const values = await Response.json({ columns: [[1]] }).arrayBuffer();
  const script: Script = { body: `return ${code};`, variable: "value", purpose: "map", parsers };
  const [result = null] = await withSandbox(script, (evaluate) =>
    evaluate({ columns: [], values }),
  );
  return result;
}
