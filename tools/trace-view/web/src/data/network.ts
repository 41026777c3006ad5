// A comparison of two dumps, with what it says of each layer.

import { printable } from "./format";
import type { LayerSubject } from "./layer_types";
import { type Fields, figureOf, numberIn, recordsOf, textIn } from "./records";
import { ask } from "./server";
import type { Cell, Options, Report } from "./types";

export interface Condition {
  /** It follows a count of layers. */
  text: string;
  /** What stands for it in a plot. */
  sign: string;
  tone: "bad" | "warn" | "good";
}

/** Each layer is in one. The first keys are values of the column `status`. */
export const CONDITIONS = {
  nonfinite: { text: "with NaN or infinity", sign: "×", tone: "bad" },
  size_mismatch: { text: "of the wrong size", sign: "≠", tone: "bad" },
  missing_test: { text: "without a test dump", sign: "∅", tone: "bad" },
  fail: { text: "with too much error", sign: "!", tone: "bad" },
  missing_ref: { text: "without a reference", sign: "?", tone: "warn" },
  empty: { text: "with no values to compare", sign: "–", tone: "warn" },
  downstream: { text: "after the culprit", sign: "", tone: "warn" },
  equal: { text: "with equal values", sign: "=", tone: "good" },
  pass: { text: "within the tolerance", sign: "", tone: "good" },
} satisfies Record<string, Condition>;

export interface Layer {
  /** In the table `layers`. It may be another layer's once the files or the options change. */
  position: number;
  /** Its name, with whatever tells it from others of that name. The URL knows it by this. */
  label: string;
  /** Its row of that table. */
  fields: Fields;
  condition: Condition;
  isCulprit: boolean;
}

export interface Network {
  subject: LayerSubject & { options: Options };
  report: Report;
  layers: Layer[];
  /** It has taken the place of a comparison of the same dumps, whose files have changed since. */
  isRenewed: boolean;
}

export const filesStateOf = (report: Report): Cell => figureOf(report, "files_state");
export const fails = (layer: Layer): boolean => layer.fields.gate === "fail";

export const areSameDumps = (one: LayerSubject, other: LayerSubject): boolean =>
  one.ref === other.ref && one.test === other.test;

function conditionOf(
  { status, gate, max_abs: largestError }: Fields,
  isAfterCulprit: boolean,
): Condition {
  if (status !== "ok") return CONDITIONS[status as keyof typeof CONDITIONS];
  if (gate === "fail") return CONDITIONS.fail;
  if (largestError === null) return CONDITIONS.empty;
  if (largestError === 0) return CONDITIONS.equal;
  // It passes because it is not to blame, however much error it has inherited.
  return isAfterCulprit ? CONDITIONS.downstream : CONDITIONS.pass;
}

function placeOf({ subgraph, data_id: dataId }: Fields, position: number): string {
  if (dataId === null) return `layer ${position + 1}`;
  return subgraph === null ? `data id ${dataId}` : `subgraph ${subgraph}, data id ${dataId}`;
}

function layersOf(rows: Fields[], report: Report): Layer[] {
  const uses = new Map<Cell | undefined, number>();
  for (const { name } of rows) uses.set(name, (uses.get(name) ?? 0) + 1);
  const culprit = figureOf(report, "culprit_position");
  const isAfterCulprit = (position: number): boolean =>
    figureOf(report, "culprit") !== null &&
    figureOf(report, "order") !== "unknown" &&
    // A culprit that has no row comes before the chosen layers.
    position > Number(culprit ?? -1);
  return rows.map((fields, position) => ({
    position,
    label:
      printable(textIn(fields.name)) +
      (uses.get(fields.name) === 1 ? "" : ` (${placeOf(fields, position)})`),
    fields,
    condition: conditionOf(fields, isAfterCulprit(position)),
    isCulprit: position === culprit,
  }));
}

/** Gives `last` itself if nothing has changed, so that its plots are not drawn again. */
export async function loadNetwork(subject: Network["subject"], last?: Network): Promise<Network> {
  const report = await ask("open", { subject });
  const [table] = report.tables;
  if (last && last.report.tables[0]?.frame === table?.frame) return last;
  return {
    subject,
    report,
    layers: layersOf(table ? await recordsOf(table) : [], report),
    isRenewed:
      last !== undefined &&
      areSameDumps(last.subject, subject) &&
      filesStateOf(last.report) !== filesStateOf(report),
  };
}

/** The culprit, or else the first layer that fails, or else the one with the lowest SQNR. */
export function mostTelling({ layers }: Network): Layer | undefined {
  const sqnrOf = ({ fields }: Layer): number =>
    fields.sqnr_db === "inf" ? Number.MAX_VALUE : numberIn(fields.sqnr_db);
  const measured = layers.filter((layer) => !Number.isNaN(sqnrOf(layer)));
  return (
    layers.find(({ isCulprit }) => isCulprit) ??
    layers.find(fails) ??
    measured.sort((one, other) => sqnrOf(one) - sqnrOf(other))[0] ??
    layers[0]
  );
}
