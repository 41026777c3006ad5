// What the user's JavaScript defines and uses. It is parsed here, and runs only in the sandbox.

import { type AnyNode, type Node, parse, type Program } from "acorn";
import { ancestor, fullAncestor } from "acorn-walk";

const FUNCTIONS = ["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"];
const BLOCKS = ["BlockStatement", "ForStatement", "ForInStatement", "ForOfStatement"];
const PATTERNS = ["ObjectPattern", "ArrayPattern", "RestElement", "AssignmentPattern"];
const ASSIGNS = "write == to compare, since = assigns";

/** Throws an error that reads as the browser's own. */
export function parseProgram(code: string): Program {
  try {
    return parse(code, { ecmaVersion: "latest", allowReturnOutsideFunction: true });
  } catch (error) {
    throw new Error(String(error), { cause: error });
  }
}

/** A filter or a column's recipe, as the body of a function that gives its result. */
export function bodyOf(code: string): string {
  const expression = `return (${code.replace(/;\s*$/, "")}\n);`;
  const errors: string[] = [];
  for (const body of /\breturn\b/.test(code) ? [expression, code] : [expression]) {
    try {
      refuseSlips(parseProgram(body));
      return body;
    } catch (error) {
      if (!(error instanceof Error) || !error.cause) throw error;
      errors.push(error.message.replace(/ \(\d+:\d+\)$/, ""));
    }
  }
  throw new Error(errors.some((error) => error.includes("rvalue")) ? ASSIGNS : errors.at(-1));
}

/** `row.side = "device"` and `value => 5` are valid, and would be true of every row. */
function refuseSlips(program: Program): void {
  ancestor(program, {
    AssignmentExpression({ operator }, _, path) {
      const isStatement = ["ExpressionStatement", "ForStatement"].includes(path.at(-2)?.type ?? "");
      if (operator === "=" && !isStatement) throw new Error(ASSIGNS);
    },
    ArrowFunctionExpression({ params, body }, _, path) {
      const isLimit = params.length === 1 && body.type === "Literal";
      if (isLimit && path.at(-2)?.type !== "CallExpression")
        throw new Error("write >= to compare, since => makes a function");
    },
  });
}

/** The node in which this name is declared, if this is its declaration. `path` ends in the name. */
function scopeDeclaring(path: AnyNode[]): Node | undefined {
  const at = path.findLastIndex(({ type }) => type !== "Identifier" && !PATTERNS.includes(type));
  const owner = path[at];
  const around = (types: string[]): Node | undefined =>
    path.slice(0, at).findLast(({ type }) => types.includes(type)) ?? path[0];
  switch (owner?.type) {
    case "VariableDeclarator": {
      const declaration = path[at - 1];
      const isVar = declaration?.type === "VariableDeclaration" && declaration.kind === "var";
      return around(isVar ? FUNCTIONS : BLOCKS);
    }
    case "FunctionDeclaration":
    case "ClassDeclaration":
      return owner.id === path.at(-1) ? around(BLOCKS) : owner;
    case "FunctionExpression":
    case "ArrowFunctionExpression":
    case "ClassExpression":
    case "CatchClause":
      return owner;
    default:
      return undefined;
  }
}

interface Use {
  name: string;
  /** From the program down to the name. */
  path: AnyNode[];
  /** Where it is declared. */
  scope?: Node;
}

/** Of variables only: a property, and a word in a text or a comment, is none. */
function namesIn(program: Program): { declared: Map<Node, Set<string>>; uses: Use[] } {
  const declared = new Map<Node, Set<string>>();
  const uses: Use[] = [];
  fullAncestor(program, (node, _, path, role) => {
    if (node.type !== "Identifier") return;
    const scope = role === "VariablePattern" ? scopeDeclaring(path) : undefined;
    if (scope) declared.set(scope, (declared.get(scope) ?? new Set<string>()).add(node.name));
    else uses.push({ name: node.name, path: [...path] });
  });
  for (const use of uses)
    use.scope = use.path.findLast((node) => declared.get(node)?.has(use.name));
  return { declared, uses };
}

/** The names that the code uses and does not declare. */
export function freeNamesIn(code: string): Set<string> {
  const { uses } = namesIn(parseProgram(code));
  return new Set(uses.filter(({ scope }) => !scope).map(({ name }) => name));
}

/**
 * The properties of its input that a body reads, or nothing if it may read any. The input is
 * `variable`, and also the parameter of a function that the body returns.
 */
export function propertiesReadOf(variable: string, body: string): string[] | undefined {
  const program = parseProgram(body);
  const last = program.body.at(-1);
  const result = last?.type === "ReturnStatement" ? last.argument : undefined;
  const parameter = result && "params" in result ? result.params[0] : undefined;
  if (parameter && parameter.type !== "Identifier") return undefined;
  const read = namesIn(program)
    .uses.filter(({ name, scope }) =>
      scope ? scope === result && name === parameter?.name : name === variable,
    )
    .map(({ path }) => {
      const member = path.at(-2);
      if (member?.type !== "MemberExpression" || member.object !== path.at(-1)) return undefined;
      const { property, computed } = member;
      if (property.type === "Literal") return String(property.value);
      return property.type === "Identifier" && !computed ? property.name : undefined;
    });
  return read.length > 0 && read.every((name) => name !== undefined) ? read : undefined;
}

export interface Definitions {
  /** All that are declared at the top. */
  names: string[];
  /** Those that are written as functions. */
  functions: string[];
  /** The functions that nothing else in the code uses, and so are no helpers. */
  unused: string[];
}

export function definitionsIn(code: string): Definitions {
  const program = parseProgram(code);
  const { declared, uses } = namesIn(program);
  const functions = new Map<string, Node>();
  for (const statement of program.body) {
    if (statement.type === "FunctionDeclaration") functions.set(statement.id.name, statement);
    if (statement.type !== "VariableDeclaration") continue;
    for (const { id, init } of statement.declarations) {
      if (id.type === "Identifier" && init && FUNCTIONS.includes(init.type))
        functions.set(id.name, init);
    }
  }
  const isUsed = ([own, body]: [string, Node]): boolean =>
    uses.some(
      ({ name, scope, path }) =>
        name === own && scope === program && !path.some((node) => node === body),
    );
  return {
    names: [...(declared.get(program) ?? [])],
    functions: [...functions.keys()],
    unused: [...functions].filter((entry) => !isUsed(entry)).map(([name]) => name),
  };
}
