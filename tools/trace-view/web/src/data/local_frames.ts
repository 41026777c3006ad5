// The server's steps, for the few thousand rows of an exported page.

import { isText, readable } from "./format";
import type { Cell, Frame, Routes, Row, Step, Unit } from "./types";

const INFINITIES: Record<string, number> = { inf: Infinity, "-inf": -Infinity };

const isMissing = (cell: Cell): boolean => cell === null || cell === "" || cell === "nan";

/** Runs of digits go by their value, and all else by its code. */
function compareNaturally(left: string, right: string): number {
  const padded = (text: string): string =>
    text.replace(/\d+/g, (digits) => digits.padStart(24, "0"));
  const [a, b] = [padded(left), padded(right)];
  return a < b ? -1 : Number(a > b);
}

/** Numbers come before text, as with `--sort`. */
function compare(left: Cell, right: Cell): number {
  const [a, b] = [left, right].map((cell) => INFINITIES[String(cell)] ?? Number(cell)) as [
    number,
    number,
  ];
  if (Number.isNaN(a) !== Number.isNaN(b)) return Number.isNaN(a) ? 1 : -1;
  return Number.isNaN(a) || a === b ? compareNaturally(String(left), String(right)) : a - b;
}

/** A text that spells a number counts as one, and an integer beyond 2^53 stays exact. */
function exactNumberIn(cell: Cell, isOfText: boolean): number | bigint {
  if (typeof cell !== "string") return cell ?? NaN;
  if (/^\s*[-+]?\d+\s*$/.test(cell)) return BigInt(cell);
  if (/^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i.test(cell)) return Number(cell);
  return isOfText ? NaN : (INFINITIES[cell] ?? NaN);
}

function unitOf(frame: Frame, name: string): Unit {
  return frame.columns.find((column) => column.name === name)?.unit ?? "text";
}

function containing(frame: Frame, rows: Row[], column: string, text: string): Row[] {
  const [read, unit] = [cellReader(frame, column), unitOf(frame, column)];
  const hasIt = (cell: string): boolean => cell.toLowerCase().includes(text.toLowerCase());
  return rows.filter((row) => {
    const cell = read(row);
    return hasIt(String(cell ?? "")) || (isText(unit) && hasIt(readable(cell, unit)));
  });
}

function withinLimit(frame: Frame, rows: Row[], step: Step & { step: "limit" }): Row[] {
  const read = cellReader(frame, step.column);
  const isOfText = isText(unitOf(frame, step.column));
  const limit = exactNumberIn(step.number, false);
  const holds = (row: Row): boolean => {
    const own = exactNumberIn(read(row), isOfText);
    const relation = own < limit ? "<" : own > limit ? ">" : Number.isNaN(own) ? "?" : "=";
    return step.relation === "!=" ? relation !== "=" : step.relation.includes(relation);
  };
  return rows.filter((row) => (read(row) ?? "") !== "" && holds(row));
}

function cellReader(frame: Frame, name: string): (row: Row) => Cell {
  const index = frame.columns.findIndex((column) => column.name === name);
  if (index < 0) throw new Error(`The table has no column '${name}'.`);
  return (row) => row[index + 1] ?? null;
}

/** The first row of each combination of values, and each row's place among those. */
function distinct(
  frame: Frame,
  rows: Row[],
  columns: string[],
): { firsts: Row[]; places: number[] } {
  const readers = columns.map((name) => cellReader(frame, name));
  const known = new Map<string, number>();
  const firsts: Row[] = [];
  const places = rows.map((row) => {
    const key = JSON.stringify(readers.map((read) => read(row)));
    const place = known.get(key) ?? firsts.push(row) - 1;
    known.set(key, place);
    return place;
  });
  return { firsts, places };
}

function sorted(rows: Row[], read: (row: Row) => Cell, isDescending: boolean): Row[] {
  const present = rows.filter((row) => !isMissing(read(row)));
  present.sort((left, right) => (isDescending ? -1 : 1) * compare(read(left), read(right)));
  return [...present, ...rows.filter((row) => isMissing(read(row)))];
}

interface Held {
  frame: Frame;
  rows: Row[];
  /** The rows before any filter. */
  unfiltered: Row[];
}

export class LocalFrames {
  private readonly all: Held[] = [];

  add(layout: Frame, rows: Row[], unfiltered = rows): Frame {
    const frame = { ...layout, frame: this.all.length, size: rows.length };
    this.all.push({ frame, rows, unfiltered });
    return frame;
  }

  rows(number: number): Row[] {
    return this.get(number).rows;
  }

  values({ frame: number, columns, offset, count }: Routes["values"][0]): Routes["values"][1] {
    const { frame, rows } = this.get(number);
    const { firsts } = distinct(frame, rows, columns);
    const page = firsts.slice(offset, offset + count);
    return {
      size: firsts.length,
      columns: columns.map((name) => page.map(cellReader(frame, name))),
    };
  }

  derive(number: number, step: Step): Frame {
    const { frame, rows, unfiltered } = this.get(number);
    switch (step.step) {
      case "thin":
        return frame;
      case "unique":
        return this.add(frame, distinct(frame, rows, step.columns).firsts);
      case "sort":
        return this.add(
          { ...frame, depth_column: "" },
          sorted(rows, cellReader(frame, step.column), step.descending),
        );
      case "contains":
        return this.add(frame, containing(frame, rows, step.column, step.text), unfiltered);
      case "limit": {
        const read = cellReader(frame, step.column);
        const isNumber = (row: Row): boolean => !Number.isNaN(exactNumberIn(read(row), true));
        if (isText(unitOf(frame, step.column)) && !unfiltered.some(isNumber))
          throw new Error("the column holds no numbers");
        return this.add(frame, withinLimit(frame, rows, step), unfiltered);
      }
      case "keep": {
        const { places } = distinct(frame, rows, step.columns);
        return this.add(
          frame,
          rows.filter((_, i) => step.marks[places[i] ?? 0] === "1"),
          unfiltered,
        );
      }
      case "add": {
        const { places } = distinct(frame, rows, [step.column]);
        const unit = step.values.some((value) => typeof value === "string") ? "text" : "number";
        return this.add(
          { ...frame, columns: [...frame.columns, { name: step.name, unit, is_empty: false }] },
          rows.map((row, i) => [...row, step.values[places[i] ?? 0] ?? null]),
        );
      }
    }
  }

  private get(number: number): Held {
    const found = this.all[number];
    if (!found) throw new Error(`There is no frame ${number}.`);
    return found;
  }
}
