// Chooses the page by the URL.

import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { exported } from "../data/exported";
import { withShortNames } from "../data/run_names";
import { ask } from "../data/server";
import type { Workspace } from "../data/types";
import { Busy, Empty, When } from "../parts/messages";
import { ControlLabels } from "../parts/page_words";
import { useLoad } from "../state/load";
import { adjust, linkTo, optionKey, type Place, usePlace } from "../state/location";
import { useUploads } from "../state/uploads";
import { ComparePage } from "./compare";
import { LayersPage } from "./layers";
import { OperationPage } from "./operation";
import { ParsersPage } from "./parsers";
import { RunPage } from "./run";
import { Sidebar } from "./sidebar";
import { SqlPage } from "./sql";
import { UploadOverlay } from "./upload";

interface Start {
  label: string;
  place: Place;
}

/** What the command line has named, and else the newest run. */
function startsOf({
  compared: [base, next],
  mode,
  options,
  named,
  dumps,
  runs,
}: Workspace): Start[] {
  const ofRun = (run: string): Start => ({
    label: runs.find(({ id }) => id === run)?.name ?? run,
    place: { run },
  });
  if (exported) {
    const layers = exported
      .requestsOf("open")
      .filter((subject) => "ref" in subject && !("layer" in subject));
    return [
      ...exported
        .requestsOf("modes")
        .map((pair) => ({ label: "Comparison", place: { page: "compare", ...pair } })),
      ...layers.map(({ ref, test }) => ({
        label: "Layers",
        place: { page: "layers", ref: String(ref), test: String(test) },
      })),
      ...exported.requestsOf("reports").map(({ run }) => ofRun(String(run))),
    ];
  }
  if (runs.some(({ id }) => id === base)) {
    const given = Object.fromEntries(
      Object.entries(options).map(([name, value]) => [optionKey(name), value]),
    );
    return [{ label: "Comparison", place: { page: "compare", base, new: next, mode, ...given } }];
  }
  if (dumps) return [{ label: "Layers", place: { page: "layers" } }];
  const run = runs.find(({ id }) => id === named[0]) ?? runs[0];
  return run ? [ofRun(run.id)] : [];
}

function Welcome({ store }: { store: string }): VNode {
  return (
    <Empty title="Drop a trace here">
      <p>
        TT-NN captures, PyTorch and Chrome traces, Nsight Systems exports, and XLA modules and
        profiles, as files or as a folder.
      </p>
      <p>They are kept in {store}. From a shell:</p>
      <code>trace-store add trace.json nightly</code>
    </Empty>
  );
}

function Page({ workspace, isCurrent }: { workspace: Workspace; isCurrent: boolean }): VNode {
  const place = usePlace();
  const run = workspace.runs.find(({ id }) => id === place.run);
  const isNowhere = !place.page && !place.run && !place.operation;
  const start = isNowhere && isCurrent ? startsOf(workspace)[0] : undefined;
  useEffect(() => start && adjust(start.place));
  const title = place.operation ?? run?.name ?? place.page;
  useEffect(() => void (document.title = title ? `${title} · tracekit` : "tracekit"), [title]);

  if (place.page === "compare") return <ComparePage runs={workspace.runs} />;
  if (place.page === "layers") return <LayersPage dumps={workspace.dumps} />;
  if (place.page === "sql") return <SqlPage store={workspace.store} />;
  if (place.page === "parsers") return <ParsersPage />;
  if (place.operation && (run || !place.run))
    return (
      <OperationPage
        key={`${place.run} ${place.operation}`}
        operation={place.operation}
        run={run}
      />
    );
  if (run) return <RunPage key={run.id} run={run} />;
  if (start || !isCurrent) return <Busy />;
  if (isNowhere) return <Welcome store={workspace.store} />;
  return (
    <Empty title="There is no such run or page">
      <p>It may have been deleted. Choose a run from the list.</p>
    </Empty>
  );
}

function ExportedContents({ workspace }: { workspace: Workspace }): VNode {
  const starts = startsOf(workspace);
  return (
    <nav class="contents row" aria-label="Contents">
      <span class="brand">tracekit</span>
      {starts.length > 1 && starts.map(({ label, place }) => <a href={linkTo(place)}>{label}</a>)}
    </nav>
  );
}

export function App(): VNode {
  const loaded = useLoad("workspace", () => ask("workspace", {}).then(withShortNames));
  const uploads = useUploads(loaded.value?.most_upload_bytes ?? Infinity);
  return (
    <When loaded={loaded}>
      {(workspace) => (
        <ControlLabels.Provider value={exported ? {} : workspace.labels}>
          {!exported && <Sidebar workspace={workspace} uploads={uploads} />}
          <main>
            {exported && <ExportedContents workspace={workspace} />}
            <Page workspace={workspace} isCurrent={!loaded.isLoading} />
          </main>
          {!exported && <UploadOverlay uploads={uploads} />}
        </ControlLabels.Provider>
      )}
    </When>
  );
}
