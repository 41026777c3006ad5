// What a column's filter means.

import { isText } from "../data/format";
import type { Column, Step, Unit } from "../data/types";

/** A whole factor and a power of ten, so that `1.017 ms` comes to exactly 1017000 ns. */
type Scale = [factor: number, exponent: number];

/** Each suffix is worth `base` of the one before it. */
const ladder = (base: 1000 | 1024, suffixes: string[]): Record<string, Scale> =>
  Object.fromEntries(
    suffixes.map((suffix, step) => [suffix, base === 1000 ? [1, 3 * step] : [base ** step, 0]]),
  );

const TIMES = ladder(1000, ["ns", "us", "ms", "s"]);
const BYTES = {
  ...ladder(1000, ["b", "kb", "mb", "gb", "tb", "pb"]),
  ...ladder(1024, ["b", "kib", "mib", "gib", "tib", "pib"]),
};

/** By the column's unit, what each suffix is worth, and the power of ten of the column's own. */
const SCALES: Partial<Record<Unit, [Record<string, Scale>, number]>> = {
  ns: [TIMES, 0],
  us: [TIMES, 3],
  ms: [TIMES, 6],
  bytes: [BYTES, 0],
  count: [ladder(1000, ["", "k", "m", "g", "t", "p", "e"]), 0],
  percent: [{ "%": [1, 0] }, 0],
  fraction: [{ "%": [1, 0] }, 2],
};

const LIMIT =
  /^(?:value\s*)?([<>]=?|={1,3}|!==?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)\s*([a-zµ%]*)$/i;

/** In decimal, and as an integer if it is one, since the server compares those exactly. */
function inOwnUnit(number: string, suffix: string, unit: Unit): string {
  const [suffixes, own] = SCALES[unit] ?? [{}, 0];
  const key = suffix.toLowerCase().replace(/[\u00b5\u03bc]/, "u");
  if (key && !Object.hasOwn(suffixes, key))
    throw new Error(`'${suffix}' is no unit of this column`);
  const [factor, exponent] = (key && suffixes[key]) || [1, own];

  const [mantissa = "", power = "0"] = number.toLowerCase().split("e");
  const digits = BigInt(mantissa.replace(".", "")) * BigInt(factor);
  const shift = Number(power) - (mantissa.split(".")[1]?.length ?? 0) + exponent - own;
  const tens = 10n ** BigInt(Math.abs(shift));
  if (shift >= 0) return String(digits * tens);
  return digits % tens === 0n ? String(digits / tens) : `${digits}e${shift}`;
}

const isScript = (filter: string): boolean =>
  /\bvalue\s*[-+*/%<>=!&|?.[)]|[-+*/%<>=!&|(]\s*value\b/.test(filter);

/** Whether it reads as a limit or as JavaScript. So `384` and `value` do not. */
export const isCondition = (filter: string): boolean =>
  /^([<>=]|!=)/.test(filter) || isScript(filter);

/** A step, or JavaScript of `value`. */
export function meaningOf(filter: string, { name: column, unit }: Column): Step | string {
  const [, relation, digits, suffix = ""] =
    LIMIT.exec(filter.replace(/(?<=\d),(?=\d{3}\b)/g, "")) ?? [];
  if (relation && digits) {
    const number = inOwnUnit(digits, suffix, unit);
    return { step: "limit", column, relation: relation.replace(/=+/, "="), number };
  }
  if (isScript(filter)) return filter;
  if (isText(unit) && isCondition(filter))
    throw new Error(`no cell has this text. To compare, write > 5, or value == "text"`);
  if (!isText(unit) && !/^([-+.\de]+|-?inf|nan)$/i.test(filter))
    throw new Error("the numbers are shown rounded, so give a limit, such as > 5 or >= 2 ms");
  return { step: "contains", column, text: filter };
}
