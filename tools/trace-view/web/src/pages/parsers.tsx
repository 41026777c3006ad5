// Writing, trying and keeping custom parsers.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Definitions, definitionsIn } from "../data/javascript";
import {
  allow,
  allParsers,
  BUILT_IN,
  functionOf,
  mayRun,
  parsersUsedBy,
  RESERVED_NAMES,
} from "../data/parsers";
import { runOnce } from "../data/sandbox";
import { ask } from "../data/server";
import type { Parser } from "../data/types";
import { ConfirmDelete, Dialog, Select } from "../parts/controls";
import { Editor } from "../parts/editor";
import { Failure, When } from "../parts/messages";
import { keep, kept, useDraft } from "../state/kept";
import { reloadAll, useAction, useLoad } from "../state/load";
import { go, linkTo, usePlace } from "../state/location";

const TEMPLATE = String.raw`function dataType(value) {
  // value is one cell, as text. Return anything.
  return value.split("|")[1]?.trim();
}
`;

const SAMPLE = "Tensor[1,3,224,224 | BFLOAT16 | INTERLEAVED | DRAM]";

const draftKey = (parser?: Parser): string => `parser ${parser?.name ?? ""}`;

/** Nothing while the code has a syntax error, as it has for most of the time that it is typed. */
function unlessInvalid<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The function that is the parser, if that is plain: the one it was, or the only one that is no helper. */
function evidentFunction(
  { names, functions, unused }: Definitions,
  saved?: Parser,
): string | undefined {
  const before = saved && (unlessInvalid(() => functionOf(saved)) ?? saved.name);
  if (before && names.includes(before)) return before;
  return [unused, functions].find((candidates) => candidates.length === 1)?.[0];
}

/** `chosen` is the user's choice among the code's functions. */
function parserOf(code: string, chosen: string, saved?: Parser): Parser {
  const definitions = definitionsIn(code);
  const { functions } = definitions;
  const own = functions.includes(chosen) ? chosen : evidentFunction(definitions, saved);
  if (!own && functions.length === 0)
    throw new Error("Write it as function name(value) { … } or as const name = (value) => …");
  if (!own) throw new Error("The code has several functions. Choose the parser under Function.");
  if (RESERVED_NAMES.includes(own))
    throw new Error(`Filters have their own '${own}', so give the function another name.`);
  // An imported parser may have another name than its function. It keeps that.
  const isSame =
    saved &&
    unlessInvalid(() => functionOf(saved)) === own &&
    functionOf({ ...saved, code }) === own;
  return { name: isSame ? saved.name : own, code, is_imported: false };
}

/** It comes after the parsers that it calls, and goes by its function's name. */
function withCallees(parser: Parser, all: Parser[]): Parser[] {
  const others = all.filter(({ name }) => name !== parser.name);
  return [...parsersUsedBy(parser.code, others), { ...parser, name: functionOf(parser) }];
}

async function tryOn(sample: string, parser: Parser, all: Parser[]): Promise<string> {
  const code = `globalThis.JSON.stringify(${functionOf(parser)}(${JSON.stringify(sample)}))`;
  return String((await runOnce(code, withCallees(parser, all))) ?? undefined);
}

interface RenameProps {
  from: string;
  to: string;
  /** With the name of the parser that it replaces, if any. */
  onSave: (replaces?: string) => void;
  onClose: () => void;
}

function ConfirmRename({ from, to, onSave, onClose }: RenameProps): VNode {
  const save = (replaces?: string): void => {
    onClose();
    onSave(replaces);
  };
  return (
    <Dialog title={`Rename ${from} to ${to}?`} onClose={onClose}>
      <p>
        A parser has the name of its function. After a rename, filters that call {from} stop
        working. If you keep both, {from} stays as it was saved.
      </p>
      <div class="row end">
        <button onClick={onClose}>Cancel</button>
        <button onClick={() => save(from)}>Rename</button>
        <button class="primary" onClick={() => save()}>
          Keep both
        </button>
      </div>
    </Dialog>
  );
}

interface EditorProps {
  saved?: Parser;
  all: Parser[];
  code: string;
  onChange: (code: string) => void;
}

function ParserEditor({ saved, all, code, onChange }: EditorProps): VNode {
  const [chosen, setChosen] = useState("");
  const [sample, setSample] = useState(SAMPLE);
  const [result, setResult] = useState("");
  const [isDeleting, setDeleting] = useState(false);
  const [renamed, setRenamed] = useState<Parser>();
  const action = useAction();
  const stored = saved === BUILT_IN ? undefined : saved;
  const savedCode = saved?.code ?? TEMPLATE;
  const functions = unlessInvalid(() => definitionsIn(code).functions) ?? [];
  const edited = unlessInvalid(() => parserOf(code, chosen, saved));
  const isChanged = code !== saved?.code || edited?.name !== saved.name || saved.is_imported;
  const show = (name?: string): void => {
    keep(draftKey(saved));
    go({ page: "parsers", parser: name });
    reloadAll();
  };

  const attempt = (): void =>
    action.run(async () => {
      setResult("");
      setResult(await tryOn(sample, parserOf(code, chosen, saved), all));
    });
  const write = async ({ name }: Parser, replaces?: string): Promise<void> => {
    await ask("save-parser", { name, code, replaces });
    show(name);
  };
  const save = (): void =>
    action.run(async () => {
      const parser = parserOf(code, chosen, saved);
      if (stored && stored.name !== parser.name) setRenamed(parser);
      else await write(parser, stored?.name);
    });
  const remove = (name: string): void =>
    action.run(() => ask("delete-parser", { name }).then(() => show()));
  const allowImported = (parser: Parser): void => {
    allow(parser);
    reloadAll();
  };

  return (
    <section class="card grow stack">
      <div class="row">
        <h2 class="grow">{saved?.name ?? "A new parser"}</h2>
        {functions.length > 1 && (
          <Select
            label="Function"
            choices={[
              ...(edited ? [] : [{ value: "", label: "Choose the parser" }]),
              ...functions.map((value) => ({ value })),
            ]}
            chosen={edited && functionOf(edited)}
            onChoose={setChosen}
          />
        )}
        {code !== savedCode && <button onClick={() => onChange(savedCode)}>Discard changes</button>}
        {stored && <button onClick={() => setDeleting(true)}>Delete</button>}
        <button class="primary" disabled={!isChanged} onClick={save}>
          Save
        </button>
      </div>
      {saved && !mayRun(saved) && (
        <p class="message warning row">
          <span class="grow">
            This parser was imported, so filters do not run it yet. Allow it for this tab, or save
            it as your own.
          </span>
          <button onClick={() => allowImported(saved)}>Allow</button>
        </p>
      )}
      <Editor label="Code" language="javascript" text={code} onChange={onChange} onRun={attempt} />
      <div class="row">
        <label class="labelled grow">
          <span>Sample</span>
          <input
            class="code grow"
            value={sample}
            onInput={(event) => setSample(event.currentTarget.value)}
          />
        </label>
        <button title="Ctrl+Enter" disabled={action.isBusy} onClick={attempt}>
          Try it
        </button>
      </div>
      <Failure error={action.error} />
      {result && (
        <output class="code" aria-label="Result">
          {result}
        </output>
      )}
      {renamed && stored && (
        <ConfirmRename
          from={stored.name}
          to={renamed.name}
          onSave={(replaces) => action.run(() => write(renamed, replaces))}
          onClose={() => setRenamed(undefined)}
        />
      )}
      {isDeleting && stored && (
        <ConfirmDelete
          name={stored.name}
          loss="Filters that call it stop working."
          onDelete={() => remove(stored.name)}
          onClose={() => setDeleting(false)}
        />
      )}
    </section>
  );
}

function noteOn(parser?: Parser): string {
  if (kept(draftKey(parser)) !== undefined) return "not saved";
  return parser === BUILT_IN ? "built in" : parser?.is_imported ? "imported" : "";
}

function Parsers({ all }: { all: Parser[] }): VNode {
  const wanted = usePlace().parser;
  const saved = all.find(({ name }) => name === wanted);
  const [code, setCode] = useDraft(draftKey(saved), saved?.code ?? TEMPLATE);
  const entry = (parser?: Parser): VNode => (
    <a href={linkTo({ page: "parsers", parser: parser?.name })} aria-current={parser === saved}>
      <span>{parser?.name ?? "+ New parser"}</span>
      <small>{noteOn(parser)}</small>
    </a>
  );
  return (
    <div class="beside">
      <nav class="list inline" aria-label="Parsers">
        {[...all, undefined].map(entry)}
      </nav>
      <ParserEditor key={saved?.name} saved={saved} all={all} code={code} onChange={setCode} />
    </div>
  );
}

export function ParsersPage(): VNode {
  const loaded = useLoad("parsers", allParsers);
  return (
    <>
      <header>
        <h1>Parsers</h1>
        <p class="muted">
          JavaScript functions of one cell. Call them in any table's filters, as in{" "}
          <code>tensorShape(value)[0] &gt; 1</code>, or add them as columns.
        </p>
      </header>
      <When loaded={loaded}>{(all) => <Parsers all={all} />}</When>
    </>
  );
}
