// Values as people read them, in the units of the command line's `--format table`.

import type { Cell, Unit } from "./types";

const TEXT_UNITS: readonly Unit[] = ["text", "symbol", "path", "json"];
const NANOSECONDS: Partial<Record<Unit, number>> = { ns: 1, us: 1e3, ms: 1e6 };

export const isText = (unit: Unit): boolean => TEXT_UNITS.includes(unit);
export const isTime = (unit: Unit): boolean => unit in NANOSECONDS;

/** With `precision`, it has the decimals that tell values apart which differ by that much. */
function scaled(value: number, base: number, suffixes: string[], precision?: number): string {
  let step = 0;
  const least = precision === undefined ? base - 0.5 : base;
  for (; Math.abs(value) >= least && step + 1 < suffixes.length; step++) value /= base;
  const size = Math.abs(value);
  const decimals =
    size >= 99.95 || (step === 0 && Number.isInteger(value)) ? 0 : size >= 9.995 ? 1 : 2;
  const digits =
    precision === undefined ? value.toFixed(decimals) : toWithin(value, precision / base ** step);
  return `${digits} ${suffixes[step]}`.trim();
}

function toWithin(value: number, precision: number): string {
  const decimals = Math.min(100, Math.max(0, Math.ceil(-Math.log10(precision))));
  return String(Number(value.toFixed(decimals)));
}

type Format = (value: number) => string;
const SCALES = new Map<Format, [number, string[]]>();

function withUnits(base: number, suffixes: string[]): Format {
  const format: Format = (value) => scaled(value, base, suffixes);
  SCALES.set(format, [base, suffixes]);
  return format;
}

export const bytes = withUnits(1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
export const duration = withUnits(1000, ["ns", "µs", "ms", "s"]);
export const count = withUnits(1000, ["", "k", "M", "G", "T", "P", "E"]);

/** For an axis between these ends: `format`, or more digits where its ticks would read alike. */
export function tickFormat(format: Format, low: number, high: number): Format {
  const MOST_TICKS = 20;
  const step = (high - low) / MOST_TICKS;
  const ticks = Array.from({ length: MOST_TICKS + 1 }, (_, i) => format(low + i * step));
  if (!(step > 0) || new Set(ticks).size === ticks.length) return format;
  const scale = SCALES.get(format);
  return (value) => (scale ? scaled(value, ...scale, step) : toWithin(value, step));
}

export const whole = (value: number): string => value.toLocaleString("en");
export const counted = (number: number, noun: string): string =>
  `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

export function real(value: number): string {
  const size = Math.abs(value);
  if (Number.isInteger(value) && size <= Number.MAX_SAFE_INTEGER) return String(value);
  if (size < 1e-4 || size >= 1e9) return Number(value.toPrecision(4)).toExponential();
  // A correlation near 1 says what it has to in the later digits.
  return size >= 1000
    ? value.toFixed(0)
    : String(Number(value.toPrecision(Math.abs(value - 1) < 1e-3 ? 7 : 4)));
}

/** What tells long C++ names apart comes after the return type and the namespaces. */
function compact(name: string): string {
  return name.length <= 48 || !/[<(]/.test(name)
    ? name
    : name.replace(/^void |(\(anonymous namespace\)|\b\w+)::/g, "");
}

/** Shows the characters that would otherwise reorder or hide text. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (c) =>
    c === "\n" ? "\\n" : `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function readable(cell: Cell, unit: Unit): string {
  const LONGEST = 1000;
  if (cell === null) return "";
  if (typeof cell === "string")
    return printable((unit === "symbol" ? compact(cell) : cell).slice(0, LONGEST));
  if (isTime(unit)) return duration(cell * (NANOSECONDS[unit] ?? 1));
  if (unit === "bytes") return bytes(cell);
  if (unit === "count") return count(cell);
  if (unit === "percent") return `${cell.toFixed(1)}%`;
  if (unit === "fraction") return `${(100 * cell).toFixed(1)}%`;
  return real(cell);
}

/** `peak_dram_bytes` and `tcIdleTimeMs` as words, without the unit that the value shows. */
export function words(key: string): string {
  const parts = key
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .split("_");
  const kept = parts.filter((part, i) => i === 0 || !["ns", "us", "ms", "bytes"].includes(part));
  return kept
    .join(" ")
    .replace(/\b(dram|l1|cb|hbm|gpu|cpu|mxu|tc|mae|rmse|sqnr|pcc)\b/g, (name) =>
      name.toUpperCase(),
    );
}

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
