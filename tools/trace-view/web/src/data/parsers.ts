// Custom parsers: JavaScript functions of one cell, kept in the store.

import { keep, kept } from "../state/kept";
import { messageOf } from "./format";
import { definitionsIn, freeNamesIn } from "./javascript";
import { ask } from "./server";
import type { Parser } from "./types";

/** In a filter, these stand for the cell and the row. */
export const RESERVED_NAMES = ["value", "row"];

export const BUILT_IN: Parser = {
  name: "tensorShape",
  is_imported: false,
  code: String.raw`function tensorShape(value) {
  // Tensor[1,3,224,224 | BFLOAT16 | ...] and Shape([1, 3, 224, 224]) give [1, 3, 224, 224].
  const dimensions = /\[\s*(\d+(?:\s*[,x]\s*\d+)*)/.exec(value);
  return dimensions ? dimensions[1].split(/[,x]/).map(Number) : [];
}
`,
};

/** The store's come after the built-in one, so that one of the same name takes its place. */
export async function allParsers(): Promise<Parser[]> {
  const stored = await ask("parsers", {});
  return stored.some(({ name }) => name === BUILT_IN.name) ? stored : [BUILT_IN, ...stored];
}

/**
 * The function that runs when the parser is called: the one of its name. An import may have added a
 * number to that name, and ttnn-trace-viewer allows any name.
 */
export function functionOf({ name, code }: Pick<Parser, "name" | "code">): string {
  const { names, functions, unused } = definitionsIn(code);
  const namesake = [name, name.replace(/_\d+$/, "")].find((own) => names.includes(own));
  return namesake ?? unused[0] ?? functions[0] ?? name;
}

// The user's consent lasts as long as the tab, and is to this very code.
const consentKey = (parser: Parser): string => `allowed ${parser.name}`;

export const allow = (parser: Parser): void => keep(consentKey(parser), parser.code);

export const mayRun = (parser: Parser): boolean =>
  !parser.is_imported || kept(consentKey(parser)) === parser.code;

function namesUsedBy(parser: Parser): Set<string> {
  try {
    return freeNamesIn(parser.code);
  } catch (error) {
    throw new Error(`${messageOf(error)}, in the parser ${parser.name}`, { cause: error });
  }
}

/** Those that the code calls, each after those that it calls. Throws if one may not run. */
export function parsersUsedBy(code: string, all: Parser[]): Parser[] {
  const seen = new Set<Parser>();
  const used: Parser[] = [];
  const visit = (names: Set<string>): void => {
    for (const parser of all) {
      if (!names.has(parser.name) || seen.has(parser)) continue;
      if (!mayRun(parser)) {
        throw new Error(
          `The parser ${parser.name} was imported. Read it under Parsers, and allow it there.`,
        );
      }
      seen.add(parser);
      visit(namesUsedBy(parser));
      used.push(parser);
    }
  };
  visit(new Set([...freeNamesIn(code)].filter((name) => !RESERVED_NAMES.includes(name))));
  return used;
}
