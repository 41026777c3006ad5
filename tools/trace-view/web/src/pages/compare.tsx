// trace-diff's verdict on any two runs.

import type { VNode } from "preact";
import { sentence } from "../data/format";
import { ask, isExport } from "../data/server";
import type { Kind, Options, Run } from "../data/types";
import { Select, Tabs } from "../parts/controls";
import { ExportMenu } from "../parts/export_menu";
import { Empty, When } from "../parts/messages";
import { labelOf } from "../parts/page_words";
import { useLoad } from "../state/load";
import { go, linkTo, only, optionKey, optionsIn, type Place, usePlace } from "../state/location";
import { OptionControls, optionsTakenBy } from "./options";
import { reportOffers, ReportView, useReport } from "./report";

const optionsFor = (mode: Kind, place: Place): Options =>
  optionsIn(
    Object.fromEntries(
      Object.entries(optionsTakenBy(mode.controls, place)).filter(([, value]) => value),
    ),
  );

/** They stay in the URL, for when the user comes back to a mode that takes them. */
function optionsLeftBy(mode: Kind, place: Place): [string, string][] {
  const taken = optionsFor(mode, place);
  return Object.entries(optionsIn(place)).filter(([name]) => !Object.hasOwn(taken, name));
}

function LeftOptions({ mode }: { mode: Kind }): VNode | null {
  const place = usePlace();
  const left = optionsLeftBy(mode, place);
  if (left.length === 0) return null;
  const cleared = Object.fromEntries(left.map(([name]) => [optionKey(name), ""]));
  const listed = left.map(([name, value]) => `${labelOf(name)} (${value})`);
  return (
    <p class="muted">
      This mode does not use {listed.join(", ")}.{" "}
      <a href={linkTo({ ...place, ...cleared })}>Clear</a>
    </p>
  );
}

function Comparison({ base, next, mode }: { base: Run; next: Run; mode: Kind }): VNode {
  const options = optionsFor(mode, usePlace());
  const subject = { base: base.id, new: next.id, mode: mode.name, options };
  const loaded = useReport(subject);
  const fileName = `${base.name}_vs_${next.name}`;
  const page = {
    label: "The comparison as one HTML page",
    fileName,
    request: { format: "html", subject },
  };
  return (
    <>
      <div class="row options">
        <div class="row options grow">
          <OptionControls controls={mode.controls} />
        </div>
        <ExportMenu
          label="Export"
          offers={[...reportOffers(subject, loaded.value, fileName), page]}
        />
      </div>
      <LeftOptions mode={mode} />
      <ReportView subject={subject} loaded={loaded} fileName={fileName} />
    </>
  );
}

function Modes({ base, next }: { base: Run; next: Run }): VNode {
  const pair = { base: base.id, new: next.id };
  const loaded = useLoad(pair, () => ask("modes", pair));
  const place = usePlace();
  const options = only(place, ...Object.keys(optionsIn(place)).map(optionKey));
  const body = (modes: Kind[]): VNode | undefined => {
    const wanted = modes.find(({ name }) => name === place.mode);
    const mode = wanted ?? modes.find((one) => optionsLeftBy(one, place).length === 0) ?? modes[0];
    return (
      mode && (
        <>
          <Tabs
            label="Modes"
            choices={modes.map(({ name, description }) => ({
              value: name,
              hint: sentence(description),
            }))}
            chosen={mode.name}
            onChoose={(name) => go({ page: "compare", ...pair, mode: name, ...options })}
          />
          {place.mode && !wanted && (
            <p class="message warning">
              These runs cannot be compared by {place.mode}, so they are compared by {mode.name}.
            </p>
          )}
          <Comparison key={mode.name} base={base} next={next} mode={mode} />
        </>
      )
    );
  };
  return <When loaded={loaded}>{body}</When>;
}

export function ComparePage({ runs }: { runs: Run[] }): VNode {
  const place = usePlace();
  const [base, next] = [place.base, place.new].map((id) => runs.find((run) => run.id === id));
  const nameOf = (run: Run): string => (run.is_stored ? `${run.name} (#${run.id})` : run.name);
  const choices = [
    { value: "", label: "Choose a run" },
    ...runs.map((run) => ({ value: run.id, label: nameOf(run) })),
  ];
  const choose = (baseId?: string, newId?: string): void =>
    go({ ...place, base: baseId, new: newId, row: "" });
  return (
    <>
      <header class="row">
        <h1 class="grow">{isExport ? `${base?.name} → ${next?.name}` : "Compare"}</h1>
        {!isExport && (
          <>
            <Select
              label="Base"
              choices={choices}
              chosen={base?.id}
              onChoose={(id) => choose(id, next?.id)}
            />
            <button aria-label="Swap" title="Swap" onClick={() => choose(next?.id, base?.id)}>
              ⇄
            </button>
            <Select
              label="New"
              choices={choices}
              chosen={next?.id}
              onChoose={(id) => choose(base?.id, id)}
            />
          </>
        )}
      </header>
      {base && next ? (
        <Modes key={`${base.id} ${next.id}`} base={base} next={next} />
      ) : (
        <Empty title="What got slower, bigger or different?">
          <p>
            {runs.length < 2
              ? "A comparison needs two runs. Upload another."
              : "Choose a base run and a new one."}
          </p>
        </Empty>
      )}
    </>
  );
}
