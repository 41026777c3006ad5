// The worker in which filters and parsers run. Its content security policy allows no request.

import type { Cell } from "../data/types";

export interface Program {
  /** Of a function of the variable. If it returns a function, that is called with it too. */
  body: string;
  variable: "value" | "row";
  /** A test gives 1 or 0. */
  purpose: "test" | "map";
  parsers: { name: string; code: string; defines: string }[];
}

export interface Batch {
  /** An absent cell is "" in a column of text, as in ttnn-trace-viewer, and else null. */
  columns: { name: string; isText: boolean }[];
  /** The JSON of the route `values`. */
  values: ArrayBuffer;
}

export type Reply =
  { kind: "working" } | { kind: "failed"; message: string } | { kind: "done"; results: Cell[] };

/** The position of a template, and then its counters. */
type Templated = [number, ...(number | string)[]];

interface Values {
  columns: (Cell | Templated)[][];
  templates?: string[];
}

type UserFunction = (input: unknown) => unknown;

const send = self.postMessage.bind(self) as (reply: Reply) => void;
let compiled: UserFunction | undefined;

/** Parsers are not globals, since the worker has its own `location`, `name` and `close`. */
function functionAmong(parsers: object, variable: string, body: string): UserFunction {
  const make = new Function(`with (this) return function (${variable}) {\n${body}\n};`);
  return make.call(parsers) as UserFunction;
}

function defineParsers(parsers: Program["parsers"]): object {
  const defined = Object.create(null) as Record<string, unknown>;
  for (const { name, code, defines } of parsers) {
    try {
      defined[name] = functionAmong(defined, "", `${code}\n;return ${defines};`)(undefined);
    } catch (error) {
      throw new Error(`${String(error)}, in the parser ${name}`, { cause: error });
    }
  }
  return defined;
}

function compile({ body, variable, parsers }: Program): UserFunction {
  const run = functionAmong(defineParsers(parsers), variable, body);
  return (input) => {
    const result = run(input);
    return typeof result === "function" ? (result as UserFunction)(input) : result;
  };
}

function asCell(result: unknown): Cell {
  if (result === undefined || result === null) return null;
  if (typeof result === "number" && Number.isFinite(result)) return result;
  return typeof result === "object" ? JSON.stringify(result) : String(result);
}

/** The text around a template's counters. In a template, `%d` is a counter and `%%` a percent sign. */
function piecesOf(template: string): string[] {
  const pieces = [""];
  for (const part of template.split(/(%[d%])/)) {
    if (part === "%d") pieces.push("");
    else pieces.push((pieces.pop() ?? "") + (part === "%%" ? "%" : part));
  }
  return pieces;
}

function filledIn(templates: string[][], cell: Templated): string {
  const pieces = templates[cell[0]] ?? [];
  let text = pieces[0] ?? "";
  for (let i = 1; i < pieces.length; i++) text += `${cell[i]}${pieces[i]}`;
  return text;
}

/** Makes each input only when it is asked for, so that few are in memory at once. */
function inputsIn(
  { columns, values }: Batch,
  variable: Program["variable"],
): { count: number; at: (index: number) => unknown } {
  const page = JSON.parse(new TextDecoder().decode(values)) as Values;
  const templates = (page.templates ?? []).map(piecesOf);
  const cellAt = (column: number, index: number): Cell => {
    const cell = page.columns[column]?.[index] ?? null;
    if (Array.isArray(cell)) return filledIn(templates, cell);
    if (columns[column]?.isText) return cell ?? "";
    // JSON has an infinity, and an integer beyond 2^53, as a string.
    return typeof cell === "string" ? Number(cell.replace("inf", "Infinity")) : cell;
  };
  const rowAt = (index: number): object =>
    Object.fromEntries(columns.map(({ name }, column) => [name, cellAt(column, index)]));
  return {
    count: page.columns[0]?.length ?? 0,
    at: variable === "value" ? (index) => cellAt(0, index) : rowAt,
  };
}

function evaluate(run: UserFunction, input: unknown, purpose: Program["purpose"]): Cell {
  const isAbsent = input === "" || input === null;
  try {
    return purpose === "test" ? Number(Boolean(run(input))) : isAbsent ? null : asCell(run(input));
  } catch (error) {
    if (isAbsent) return 0;
    throw new Error(`${String(error)}, for ${JSON.stringify(input).slice(0, 200)}`, {
      cause: error,
    });
  }
}

self.onmessage = ({
  data: { program, batch },
}: MessageEvent<{ program: Program; batch: Batch }>) => {
  const SIGN_OF_LIFE_MS = 250;
  try {
    send({ kind: "working" });
    compiled ??= compile(program);
    const results: Cell[] = [];
    let lastSign = Date.now();
    const inputs = inputsIn(batch, program.variable);
    for (let i = 0; i < inputs.count; i++) {
      results.push(evaluate(compiled, inputs.at(i), program.purpose));
      if (i % 16 > 0 || Date.now() - lastSign < SIGN_OF_LIFE_MS) continue;
      send({ kind: "working" });
      lastSign = Date.now();
    }
    send({ kind: "done", results });
  } catch (error) {
    send({
      kind: "failed",
      message: error instanceof Error && error.cause ? error.message : String(error),
    });
  }
};
