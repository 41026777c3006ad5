// What the user has done to a table, and the steps on the server that give it.

import { isText, messageOf } from "../data/format";
import { isHeld } from "../data/held_frames";
import { bodyOf, propertiesReadOf } from "../data/javascript";
import { allParsers, parsersUsedBy } from "../data/parsers";
import { derive } from "../data/records";
import type { Script } from "../data/sandbox";
import type { Column, Frame, Step } from "../data/types";
import { currentGeneration } from "../state/load";
import { type Place, withPrefix } from "../state/location";
import { evaluateDistinct } from "./evaluate";
import { isCondition, meaningOf } from "./filters";

export const FILTER = "filter.";
export const ADDED = "add.";

export interface View {
  /** By the new column's name: the column that it is made of, a colon, and an expression of `value`. */
  added: Record<string, string>;
  filters: Record<string, string>;
  where: string;
  isUnique: boolean;
  hidden: string[];
  /** With a minus if descending. */
  sort: string;
}

export function viewIn(place: Place): View {
  return {
    added: withPrefix(place, ADDED),
    filters: withPrefix(place, FILTER),
    where: place.where?.trim() ?? "",
    isUnique: place.unique !== undefined,
    hidden: place.hide?.split("\n") ?? [],
    sort: place.sort ?? "",
  };
}

/** The place without what belongs to its table. */
export function withoutView(place: Place): Place {
  const isOfTable = (key: string): boolean =>
    key.startsWith(FILTER) ||
    key.startsWith(ADDED) ||
    ["where", "unique", "hide", "sort", "row"].includes(key);
  return Object.fromEntries(Object.entries(place).filter(([key]) => !isOfTable(key)));
}

/** Of an event's many columns, these must be in sight beside the timeline. */
const FIRST_OF_EVENTS = ["name", "start_ns", "duration_ns"];

export function shownColumns(frame: Frame, view: View): Column[] {
  const shown = frame.columns.filter(
    ({ name, is_empty }) => !view.hidden.includes(name) && !is_empty,
  );
  const isFirst = ({ name }: Column): boolean =>
    frame.name === "events" && FIRST_OF_EVENTS.includes(name);
  return [...shown.filter(isFirst), ...shown.filter((column) => !isFirst(column))];
}

/** Those that the code names as `row.x` or `row["x"]`, or all if it uses `row` in another way. */
function columnsReadBy(code: string, frame: Frame): Column[] {
  const names = propertiesReadOf("row", code);
  if (!names) return frame.columns;
  const columns = frame.columns.filter(({ name }) => names.includes(name));
  const unknown = names.find(
    (name) => !/^arg\d+$/.test(name) && !columns.some((column) => column.name === name),
  );
  if (unknown) throw new Error(`the table has no column '${unknown}'`);
  return columns.length === 0 ? frame.columns : columns;
}

/** So that a new sort does not run the filters before it again. */
const recentSteps = new Map<string, Frame>();

/** The server may have closed the frames that are no longer in view. */
function forgetUnheldSteps(): void {
  for (const [key, { frame }] of recentSteps) {
    if (!isHeld(frame)) recentSteps.delete(key);
  }
}

async function remembered(
  frame: Frame,
  what: unknown,
  makeStep: () => Promise<Step>,
): Promise<Frame> {
  const key = JSON.stringify([currentGeneration(), frame.frame, what]);
  const made = recentSteps.get(key) ?? (await derive(frame, await makeStep()));
  recentSteps.set(key, made);
  return made;
}

const plainStep = (frame: Frame, step: Step): Promise<Frame> =>
  remembered(frame, step, () => Promise.resolve(step));

async function scriptOf(
  code: string,
  variable: Script["variable"],
  purpose: Script["purpose"],
): Promise<Script> {
  const body = bodyOf(code);
  return { body, variable, purpose, parsers: parsersUsedBy(body, await allParsers()) };
}

async function keepWhere(frame: Frame, columns: Column[], script: Script): Promise<Frame> {
  const names = columns.map(({ name }) => name);
  return remembered(frame, [names, script], async () => {
    const marks = await evaluateDistinct(frame, columns, script);
    return { step: "keep", columns: names, marks: marks.join("") };
  });
}

function columnNamed(frame: Frame, name: string): Column {
  const column = frame.columns.find((candidate) => candidate.name === name);
  if (!column) throw new Error(`the table has no column '${name}'`);
  return column;
}

async function addColumn(frame: Frame, name: string, recipe: string): Promise<Frame> {
  const source =
    frame.columns.find((column) => recipe.startsWith(`${column.name}:`)) ??
    columnNamed(frame, recipe);
  const script = await scriptOf(recipe.slice(source.name.length + 1), "value", "map");
  return remembered(frame, [name, source.name, script], async () => {
    return {
      step: "add",
      name,
      column: source.name,
      values: await evaluateDistinct(frame, [source], script),
    };
  });
}

/** `<128` and `key/value` are parts of names. So what any of the table's cells has in it is text. */
async function isLiteral(all: Frame, { name, unit }: Column, filter: string): Promise<boolean> {
  if (!isText(unit) || !isCondition(filter)) return false;
  return (await derive(all, { step: "contains", column: name, text: filter })).size > 0;
}

/** `all` is the frame before any filter. */
async function filterColumn(
  frame: Frame,
  all: Frame,
  name: string,
  filter: string,
): Promise<Frame> {
  const column = columnNamed(frame, name);
  if (await isLiteral(all, column, filter))
    return plainStep(frame, { step: "contains", column: name, text: filter });
  const meant = meaningOf(filter, column);
  if (typeof meant !== "string") return plainStep(frame, meant);
  return keepWhere(frame, [column], await scriptOf(meant, "value", "test"));
}

async function filterRows(frame: Frame, filter: string): Promise<Frame> {
  const script = await scriptOf(filter, "row", "test");
  return keepWhere(frame, columnsReadBy(script.body, frame), script);
}

export interface Viewed {
  frame: Frame;
  /** The frame after each step. They stay open for as long as this is in view. */
  steps: Frame[];
  /** Of the steps that were left out because they failed. */
  errors: string[];
}

export async function applyView(whole: Frame, view: View): Promise<Viewed> {
  forgetUnheldSteps();
  const viewed: Viewed = { frame: whole, steps: [], errors: [] };
  const attempt = async (label: string, step: (frame: Frame) => Promise<Frame>): Promise<void> => {
    try {
      viewed.frame = await step(viewed.frame);
      viewed.steps.push(viewed.frame);
    } catch (error) {
      viewed.errors.push(`${label} is not applied: ${messageOf(error)}`);
    }
  };

  for (const [name, recipe] of Object.entries(view.added)) {
    await attempt(`The column ${name}`, (frame) => addColumn(frame, name, recipe));
  }
  const all = viewed.frame;
  for (const [name, filter] of Object.entries(view.filters)) {
    await attempt(`The filter on ${name}`, (frame) =>
      filterColumn(frame, all, name, filter.trim()),
    );
  }
  if (view.where) await attempt("The row filter", (frame) => filterRows(frame, view.where));
  if (view.isUnique) {
    const names = shownColumns(viewed.frame, view).map(({ name }) => name);
    const telling = names.filter((name) => name !== "source" && name !== "run");
    await attempt("Unique rows", (frame) =>
      plainStep(frame, { step: "unique", columns: telling.length > 0 ? telling : names }),
    );
  }
  if (view.sort) {
    const descending = view.sort.startsWith("-");
    await attempt("The sort", (frame) =>
      plainStep(frame, { step: "sort", column: view.sort.slice(Number(descending)), descending }),
    );
  }
  return viewed;
}
