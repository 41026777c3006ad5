// The report `tree` as a flame graph: of one run, or of two and coloured by the change.

import type { VNode } from "preact";
import { exported } from "../data/exported";
import { duration, real } from "../data/format";
import { figureOf, numberIn, textIn } from "../data/records";
import { ask, isExport } from "../data/server";
import type { Frame, Options, Report, Subject } from "../data/types";
import { Tabs } from "../parts/controls";
import { When } from "../parts/messages";
import { useLoad } from "../state/load";
import { adjust, usePlace } from "../state/location";
import { useTheme } from "../state/screen";
import { SELECTING_OPTIONS } from "../state/timeline_links";
import { Panel } from "./chart";
import { colourOf, tint } from "./colours";
import { Flame, Swatch } from "./flame";
import { type FlameNode, type FlameTree, loadTree } from "./flame_tree";

const optionsOf = (subject: Subject): Options =>
  exported?.optionsOf(subject) ?? subject.options ?? {};

/** Its choice is in the URL, under `name`. */
function Switch(props: { label: string; name: string; values: string[]; chosen: string }): VNode {
  return (
    <Tabs
      label={props.label}
      look="switch"
      choices={props.values.map((value) => ({ value }))}
      chosen={props.chosen}
      onChoose={(value) => adjust({ [props.name]: value })}
    />
  );
}

/** A served page has the control Side. An exported one has no controls, so it gets a switch. */
function useSide(usual: string): [string, VNode | false] {
  const chosen = usePlace()["flame-side"];
  const side = chosen === "host" || chosen === "device" ? chosen : usual;
  return [
    side,
    isExport && <Switch label="Side" name="flame-side" values={["device", "host"]} chosen={side} />,
  ];
}

async function loadPaths(frame: Frame, side: string): Promise<FlameTree> {
  const tree = await loadTree(frame, `${side}_ns`);
  for (const root of tree.root.children) root.name ||= "(no recorded launch)";
  return tree;
}

export function CallTree(props: { subject: Subject; report: Report; frame: Frame }): VNode {
  const theme = useTheme();
  const hasDevice = figureOf(props.report, "device_ns") !== null;
  const [side, sides] = useSide(optionsOf(props.subject).side ?? (hasDevice ? "device" : "host"));
  const loaded = useLoad([props.frame.frame, side], () => loadPaths(props.frame, side));
  // Most blocks are the host's, so those are paler.
  const colourOfClass = (name: string): string =>
    tint(colourOf(name, theme), name === "host" ? 0.4 : 0.9);
  const legendOf = ({ byId }: FlameTree): VNode[] =>
    [...new Set([...byId.values()].map(({ row }) => textIn(row.class)))]
      .filter(Boolean)
      .map((name) => <Swatch colour={colourOfClass(name)}>{name}</Swatch>);
  return (
    <Panel title={`Flame graph of ${side} time`} tools={sides}>
      <When loaded={loaded}>
        {(tree) => (
          <Flame
            tree={tree}
            format={duration}
            colourOf={({ row }) => colourOfClass(textIn(row.class))}
            legend={legendOf(tree)}
          />
        )}
      </When>
    </Panel>
  );
}

type Comparison = Extract<Subject, { base: string }>;
type Trees = Record<"base" | "new", FlameTree>;
const RUNS = ["base", "new"] as const;

/** Each run's paths, on the comparison's own terms: its steps, and its figures for one step. */
async function loadBoth(subject: Comparison, report: Report, side: string): Promise<Trees> {
  const hasSteps = RUNS.every((run) => numberIn(figureOf(report, `${run}_steps`)) > 0);
  const given = Object.entries(optionsOf(subject)).filter(([name]) =>
    SELECTING_OPTIONS.includes(name),
  );
  const options = { ...(hasSteps && { steps: "0:" }), ...Object.fromEntries(given) };
  const load = async (run: "base" | "new"): Promise<FlameTree> => {
    const { tables } = await ask("open", {
      subject: { run: subject[run], report: "tree", options },
    });
    const [frame] = tables;
    if (!frame?.depth_column) throw new Error("This page does not hold the call paths.");
    const tree = await loadPaths(frame, side);
    const divisor = numberIn(figureOf(report, `${run}_divisor`));
    for (const node of tree.byId.values()) node.weight /= divisor;
    return tree;
  };
  const [base, next] = await Promise.all([load("base"), load("new")]);
  return { base, new: next };
}

/** NaN where the path may be among those that the tree lacks. */
const weightIn = (tree: FlameTree, { id }: FlameNode): number =>
  tree.byId.get(id)?.weight ?? (tree.lack ? NaN : 0);

function describeChange(base: number, next: number): string {
  if (Number.isNaN(base + next)) return "its time in the other run is not known";
  if (base === 0 || next === 0) return `only in the ${base === 0 ? "new" : "base"} run`;
  const percent = (100 * (next - base)) / base;
  return `${duration(base)} → ${duration(next)} (${percent < 0 ? "" : "+"}${percent.toFixed(1)}%)`;
}

function colourOfChange(base: number, next: number): string {
  const FULL_CHANGE = 0.5;
  const strength = Math.min(1, Math.abs(next - base) / base / FULL_CHANGE);
  return tint(next > base ? "var(--bad)" : "var(--good)", strength || 0);
}

function notesOn(trees: Trees, report: Report, side: string): string[] {
  const notes = [];
  const [base = 1, next = 1] = RUNS.map((run) => numberIn(figureOf(report, `${run}_divisor`)));
  if (figureOf(report, "per") === "step") notes.push("Times are for one step.");
  else if (base !== 1 || next !== 1)
    notes.push(`As in the table, the runs' times are divided by ${real(base)} and ${real(next)}.`);

  const isAsCompared = (run: "base" | "new"): boolean =>
    Math.abs(trees[run].root.weight / numberIn(figureOf(report, `${run}_ns`)) - 1) < 0.01;
  if (side === figureOf(report, "side") && !RUNS.every(isAsCompared)) {
    const totals = RUNS.map((run) => duration(trees[run].root.weight)).join(" and ");
    notes.push(`The paths add up to ${totals}: they do not hold the same events as the table.`);
  }
  return notes;
}

export function ChangedTree({ subject, report }: { subject: Comparison; report: Report }): VNode {
  const [side, sides] = useSide(textIn(figureOf(report, "side")));
  const run = usePlace()["flame-run"] === "base" ? "base" : "new";
  // By the report and not by its subject, which changes before the report's figures do.
  const loaded = useLoad([report.tables[0]?.frame, side], () => loadBoth(subject, report, side));
  if (loaded.error) {
    return (
      <Panel title="No flame graph">
        <p class="muted">It needs the single events of both runs. {loaded.error}</p>
      </Panel>
    );
  }
  const tools = (
    <>
      {sides}
      <span class="muted">Widths of</span>
      <Switch label="Widths" name="flame-run" values={[...RUNS]} chosen={run} />
    </>
  );
  const legend = (
    <>
      <Swatch colour={colourOfChange(2, 1)}>50% less, or gone</Swatch>
      <Swatch colour={colourOfChange(1, 1)}>same</Swatch>
      <Swatch colour={colourOfChange(2, 3)}>50% more, or new</Swatch>
    </>
  );
  const body = (trees: Trees): VNode => {
    const both = (node: FlameNode): [number, number] => [
      weightIn(trees.base, node),
      weightIn(trees.new, node),
    ];
    return (
      <>
        <Flame
          tree={trees[run]}
          format={duration}
          colourOf={(node) => colourOfChange(...both(node))}
          describe={(node) => describeChange(...both(node))}
          legend={legend}
        />
        <p class="note">{notesOn(trees, report, side).join(" ")}</p>
      </>
    );
  };
  return (
    <Panel title={`Flame graph of the change in ${side} time`} tools={tools} isWide>
      <When loaded={loaded}>{body}</When>
    </Panel>
  );
}
