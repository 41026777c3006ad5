// Hides columns, and adds those that a parser makes.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isText } from "../data/format";
import { allParsers } from "../data/parsers";
import type { Frame } from "../data/types";
import { Dialog, Menu, Select } from "../parts/controls";
import { useLoad } from "../state/load";
import { adjust } from "../state/location";
import { ADDED, FILTER, shownColumns, type View } from "./view";

function AddColumn({ frame, onClose }: { frame: Frame; onClose: () => void }): VNode {
  const parsers = useLoad("parsers", allParsers).value ?? [];
  const usual =
    frame.columns.find(({ name }) => name === "arg0") ??
    frame.columns.find(({ unit }) => isText(unit)) ??
    frame.columns[0];
  const [source, setSource] = useState(usual?.name ?? "");
  const [code, setCode] = useState("tensorShape(value)");
  const add = (event: Event): void => {
    event.preventDefault();
    adjust({ [ADDED + code.replace(/\bvalue\b/g, () => source)]: `${source}:${code}` });
    onClose();
  };
  return (
    <Dialog title="Add a column" onClose={onClose}>
      <form onSubmit={add}>
        <Select
          label="From the column"
          choices={frame.columns.map(({ name }) => ({ value: name }))}
          chosen={source}
          onChoose={setSource}
        />
        <label class="labelled">
          <span>Expression of value</span>
          <input
            class="code grow"
            list="parser-calls"
            required
            value={code}
            onInput={(event) => setCode(event.currentTarget.value)}
          />
        </label>
        <datalist id="parser-calls">
          {parsers.map(({ name }) => (
            <option value={`${name}(value)`} />
          ))}
        </datalist>
        <p class="muted">Parsers: {parsers.map(({ name }) => name).join(", ")}</p>
        <div class="row end">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button class="primary">Add</button>
        </div>
      </form>
    </Dialog>
  );
}

/** A filter holds even if its column is not in sight, so it is shown here. */
function UnseenFilters({ frame, view }: { frame: Frame; view: View }): VNode | null {
  const seen = shownColumns(frame, view).map(({ name }) => name);
  const unseen = Object.entries(view.filters).filter(([name]) => !seen.includes(name));
  if (unseen.length === 0) return null;
  return (
    <div class="unseen-filters">
      <span class="muted">Filters on columns that are not shown</span>
      {unseen.map(([name, filter]) => (
        <button
          aria-label={`Remove the filter on ${name}`}
          title={`Remove the filter ${filter}`}
          onClick={() => adjust({ [FILTER + name]: "", row: "" })}
        >
          <span>
            {name}: {filter}
          </span>
          ✕
        </button>
      ))}
    </div>
  );
}

export function ColumnsMenu({ frame, view }: { frame: Frame; view: View }): VNode {
  const [isAdding, setAdding] = useState(false);
  const own = frame.columns.filter(
    ({ name, is_empty }) => !is_empty && !Object.hasOwn(view.added, name),
  );
  const toggle = (name: string): void => {
    const others = view.hidden.filter((hidden) => hidden !== name);
    const isShown = others.length === view.hidden.length;
    adjust({ hide: (isShown ? [...others, name] : others).join("\n") });
  };
  const remove = (name: string): void =>
    adjust({
      [ADDED + name]: "",
      [FILTER + name]: "",
      sort: [name, `-${name}`].includes(view.sort) ? "" : view.sort,
    });
  return (
    <>
      <UnseenFilters frame={frame} view={view} />
      <Menu label="Columns">
        <button onClick={() => setAdding(true)}>Add a column from a parser…</button>
        {Object.keys(view.added).map((name) => (
          <button onClick={() => remove(name)}>Remove {name}</button>
        ))}
        <hr />
        {own.map(({ name }) => (
          <label>
            <input
              type="checkbox"
              checked={!view.hidden.includes(name)}
              onChange={() => toggle(name)}
            />
            {name}
          </label>
        ))}
      </Menu>
      {isAdding && <AddColumn frame={frame} onClose={() => setAdding(false)} />}
    </>
  );
}
