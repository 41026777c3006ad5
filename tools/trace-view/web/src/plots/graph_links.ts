// The way from a buffer or an operation to its place in the graph of its XLA module.

import { recordsOf, textIn } from "../data/records";
import { ask, isExport } from "../data/server";
import type { Subject } from "../data/types";
import { useLoad } from "../state/load";
import { optionKey, type Place } from "../state/location";

/** Undefined in an exported page, which holds only one graph. */
export function graphPlace(subject: Subject, module: string, node: string): Place | undefined {
  if (isExport || !("report" in subject)) return undefined;
  return {
    run: subject.run,
    report: "graph_viewer",
    [optionKey("module")]: module,
    [optionKey("node")]: node,
  };
}

/** `program` is a program's id or its label. Without one, the run must have only one module. */
export type OpLink = (program: string | undefined, op: string) => Place | undefined;

/** A profile need not hold the modules of its operations, and those then lead nowhere. */
export function useOpLink(subject: Subject): OpLink {
  const run = "report" in subject ? subject.run : "";
  const { value: modules = [] } = useLoad(run, async () => {
    if (isExport) return [];
    const [table] = (await ask("open", { subject: { run, report: "modules" } })).tables;
    return table ? (await recordsOf(table)).map((row) => textIn(row.module)) : [];
  });
  return (program, op) => {
    const module = modules.find((label) =>
      program === undefined
        ? modules.length === 1
        : label === program || label.endsWith(`(${program})`),
    );
    return module ? graphPlace(subject, module, op) : undefined;
  };
}
