// One run: its name, what can be done to it, and its reports.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, sentence } from "../data/format";
import { ask, isExport } from "../data/server";
import { TRACE_VIEWER } from "../data/titles";
import type { Kind, Run, Subject } from "../data/types";
import { ConfirmDelete, Dialog } from "../parts/controls";
import { ExportMenu, type Offer } from "../parts/export_menu";
import { Failure, When } from "../parts/messages";
import { reloadAll, useAction, useLoad } from "../state/load";
import { go, optionsIn, usePlace } from "../state/location";
import { OptionControls } from "./options";
import { reportOffers, ReportView, useReport } from "./report";
import { firstKind, ReportTabs } from "./report_tabs";

export function factsOf({ format, created, events, is_stored: isStored }: Run): string[] {
  const when =
    created &&
    new Date(created).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return [
    format,
    events && counted(events, "event"),
    isStored ? when : !isExport && "not stored",
  ].filter((fact) => typeof fact === "string");
}

function Rename({ run, onClose }: { run: Run; onClose: () => void }): VNode {
  const [name, setName] = useState(run.name);
  const action = useAction();
  const rename = (event: Event): void => {
    event.preventDefault();
    action.run(() => ask("rename-run", { run: run.id, name }).then(onClose).then(reloadAll));
  };
  return (
    <Dialog title="Rename the run" onClose={onClose}>
      <form onSubmit={rename}>
        <input
          aria-label="Name"
          required
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
          onFocus={(event) => event.currentTarget.select()}
        />
        <Failure error={action.error} />
        <div class="row end">
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button class="primary">Rename</button>
        </div>
      </form>
    </Dialog>
  );
}

function RunActions({ run }: { run: Run }): VNode {
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const action = useAction();
  const close = (): void => setDialog(undefined);
  const thenShow = (id?: string): void => {
    go({ run: id });
    reloadAll();
  };
  const keep = (): void =>
    action.run(async () => thenShow((await ask("keep-run", { run: run.id })).run));
  const remove = (): void =>
    action.run(() => ask("delete-run", { run: run.id }).then(() => thenShow()));
  return (
    <>
      <Failure error={action.error} />
      <button onClick={() => go({ page: "compare", new: run.id })}>Compare</button>
      {!run.is_stored && (
        <button disabled={action.isBusy} onClick={keep}>
          Keep in the store
        </button>
      )}
      {run.is_stored && <button onClick={() => setDialog("rename")}>Rename</button>}
      {run.is_stored && <button onClick={() => setDialog("delete")}>Delete</button>}
      {dialog === "rename" && <Rename run={run} onClose={close} />}
      {dialog === "delete" && (
        <ConfirmDelete
          name={run.name}
          loss="The run leaves the store."
          onDelete={remove}
          onClose={close}
        />
      )}
    </>
  );
}

function RunHeader({
  run,
  subject = { run: run.id, report: "" },
  offers = [],
}: {
  run: Run;
  subject?: Subject;
  offers?: Offer[];
}): VNode {
  const tags = Object.entries(run.tags ?? {}).map(([key, value]) => `${key}=${value}`);
  const ofRun = [
    {
      label: "The run as a zip of CSV files",
      fileName: `${run.name}_traces`,
      request: { format: "zip", subject },
    },
    { label: "The run as one HTML page", fileName: run.name, request: { format: "html", subject } },
  ];
  return (
    <header class="row">
      <div class="grow">
        <h1 title={run.path}>{run.name}</h1>
        <p class="muted">{[...factsOf(run), ...tags].join(" · ")}</p>
      </div>
      {!isExport && <RunActions run={run} />}
      <ExportMenu label="Export" offers={[...offers, ...ofRun]} />
    </header>
  );
}

function RunReport({ run, kinds, kind }: { run: Run; kinds: Kind[]; kind: Kind }): VNode {
  const place = usePlace();
  const subject = { run: run.id, report: kind.name, options: optionsIn(place) };
  const loaded = useReport(subject);
  const fileName = `${run.name}_${kind.name}`;
  // The tabs stay, and with them the focus, while another report's answer is on its way.
  const current =
    loaded.value?.name === kind.name || !loaded.isLoading ? loaded : { isLoading: true };
  // A report's `--fail-on` only sets an exit status.
  const controls = kind.controls.filter(({ name }) => name !== "fail-on");
  const offers = reportOffers(subject, current.value, fileName);
  if (kind.name === "events" && kinds.some(({ name }) => name === TRACE_VIEWER)) {
    const request = { format: "xprof", subject: { run: run.id, report: TRACE_VIEWER } };
    offers.push({ label: "The timeline as XProf's JSON", fileName, request });
  }
  return (
    <>
      <RunHeader run={run} subject={subject} offers={offers} />
      <ReportTabs run={run.id} kinds={kinds} chosen={kind} isLoading={loaded.isLoading} />
      <div class="row options">
        <p class="muted grow">{sentence(kind.description)}</p>
        <OptionControls controls={controls} report={current.value} />
      </div>
      <ReportView key={kind.name} subject={subject} loaded={current} fileName={fileName} />
    </>
  );
}

export function RunPage({ run }: { run: Run }): VNode {
  const loaded = useLoad(run.id, () => ask("reports", { run: run.id }));
  const { report } = usePlace();
  const wanted = report === TRACE_VIEWER ? "events" : report;
  const kind = loaded.value?.find(({ name }) => name === wanted) ?? firstKind(loaded.value ?? []);
  if (loaded.value && kind && !loaded.error)
    return <RunReport run={run} kinds={loaded.value} kind={kind} />;
  return (
    <>
      <RunHeader run={run} />
      <When loaded={loaded}>{() => null}</When>
    </>
  );
}
