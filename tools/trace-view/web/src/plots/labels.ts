// Labels that tell bars apart, however long and alike their names are.

import { isText, printable, readable, words } from "../data/format";
import { type Fields, textIn } from "../data/records";
import type { Frame } from "../data/types";

const LEAST_ROOM = 12;

const differing = (texts: string[]): number => new Set(texts).size;

/** Each text is replaced by what `redo` makes of the positions of all that are equal to it. */
function whereAlike(texts: string[], redo: (positions: number[]) => string[]): string[] {
  const result = [...texts];
  for (const text of new Set(texts)) {
    const positions = texts.flatMap((other, position) => (other === text ? [position] : []));
    if (positions.length < 2) continue;
    const redone = redo(positions);
    positions.forEach((position, i) => (result[position] = redone[i] ?? text));
  }
  return result;
}

/** A function is known by its start, a file by its end, and a scoped name by both. */
function cut(name: string, room: number): string {
  if (name.length <= room) return name;
  if (/^[^/]*[<(][^/]*$/.test(name)) return `${name.slice(0, room - 1)}…`;
  const tail = name.startsWith("/") ? room - 1 : Math.floor(room * 0.55);
  return `${name.slice(0, room - tail - 1)}…${name.slice(name.length - tail)}`;
}

/** `forward (/venv/torch/linear.py:134)` becomes `forward (linear.py:134)`. */
export const withoutFolders = (frame: string): string =>
  frame.slice(0, 1000).replace(/(^|[ (])[^\s(]*\/(?=[^\s/]+\.py\b)/, "$1");

function sharedLength(one: string, other: string): number {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/** Its start, and a piece around each place at which it parts from one of the `others`. */
function aroundDifferences(name: string, others: string[], room: number): string {
  const partings = others
    .filter((other) => other !== name)
    .map((other) => sharedLength(name, other));
  const places = [...new Set([0, ...partings])].sort((left, right) => left - right);
  const withPieces = (each: number): string => {
    let label = "";
    let end = 0;
    for (const place of places) {
      const before = name.slice(Math.max(0, place - Math.floor(each * 0.6)), place);
      const start = place - (/\w*$/.exec(before)?.[0].length ?? 0);
      if (start > end) label += "…";
      label += name.slice(Math.max(start, end), start + each);
      end = Math.max(end, start + each);
    }
    return end < name.length ? `${label}…` : label;
  };
  let each = room;
  while (each > 3 && withPieces(each).length > room) each--;
  return withPieces(each);
}

/** Each name in about `characters`. Names that differ get labels that differ. */
export function shortened(names: string[], characters: number): string[] {
  const room = Math.max(LEAST_ROOM, Math.floor(characters));
  const compact = names.map((name) => readable(name, "symbol"));
  const labels = compact.map((name) => cut(name, room));
  const apart = whereAlike(labels, (positions) => {
    const [whole = [], plain = []] = [names, compact].map((all) =>
      positions.map((i) => printable(all[i] ?? "")),
    );
    if (differing(whole) === 1) return [];
    const alike = differing(plain) < differing(whole) ? whole : plain;
    return alike.map((name) => aroundDifferences(name, alike, room));
  });
  if (differing(apart) === differing(names)) return apart;
  // Names that were cut differently have come to look alike, so each is held against all.
  const all = names.map(printable);
  return all.map((name) => aroundDifferences(name, all, room));
}

let ruler: CanvasRenderingContext2D | null | undefined;

function widthOf(text: string, font: string): number {
  ruler ??= document.createElement("canvas").getContext("2d");
  if (!ruler) return 0;
  ruler.font = font;
  return ruler.measureText(text).width;
}

/** The same for a width in pixels, so that the browser need not cut off what tells them apart. */
export function fitted(names: string[], pixels: number, font: string): string[] {
  const NARROW_CHARACTER_PIXELS = 5.5;
  for (let room = pixels / NARROW_CHARACTER_PIXELS; ; room *= 0.95) {
    const labels = shortened(names, room);
    if (room <= LEAST_ROOM || labels.every((label) => widthOf(label, font) <= pixels))
      return labels;
  }
}

/** The rows' names. Those that are equal also get the first column that tells them apart. */
export function namesOf(rows: Fields[], frame: Frame): string[] {
  const names = rows.map((row) => textIn(row[frame.name_column]));
  const columns = frame.columns.filter(({ unit }) => isText(unit));
  return whereAlike(names, (positions) => {
    const cellsOf = (column: string): string[] => positions.map((i) => textIn(rows[i]?.[column]));
    const most = Math.max(...columns.map(({ name }) => differing(cellsOf(name))));
    const best = columns.find(({ name }) => differing(cellsOf(name)) === most);
    if (!best || most < 2) return [];
    return cellsOf(best.name).map(
      (cell, i) => `${names[positions[i] ?? 0]} (${words(best.name)} ${cell || "unknown"})`,
    );
  });
}

/** Each row by those of `columns` that are not the same in all rows, or else by the last. */
export function placesOf(rows: Fields[], columns: string[]): string[] {
  const varying = columns.filter((name) => differing(rows.map((row) => textIn(row[name]))) > 1);
  const used = varying.length > 0 ? varying : columns.slice(-1);
  return rows.map((row) => used.map((name) => textIn(row[name])).join(" · "));
}
