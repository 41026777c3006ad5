// Two dumps of a network's layers: their verdict, above whichever view is chosen.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { areSameDumps, loadNetwork, type Network } from "../data/network";
import { figureOf } from "../data/records";
import { isExport } from "../data/server";
import type { Workspace } from "../data/types";
import { ExportMenu, type Offer } from "../parts/export_menu";
import { Busy, Empty, Failure } from "../parts/messages";
import { type Loaded, useLoad } from "../state/load";
import { optionsIn, type Place, usePlace } from "../state/location";
import {
  areChosen,
  FilePickers,
  FolderNavigator,
  hasPickedFiles,
  listFolders,
  type Listings,
  pathsIn,
} from "./layer_folders";
import { LayerOptions, useLayerControls } from "./layer_options";
import { LayerViews } from "./layer_views";
import { Finding, reportOffers } from "./report";

/**
 * A model is often run again while its dumps are open. So this asks anew when the view changes,
 * when the window gets the focus back, and on `check`. The server compares only changed files.
 */
function useNetwork(subject: Network["subject"], view?: string): [Loaded<Network>, () => void] {
  const [checks, setChecks] = useState(0);
  const last = useRef<Network>();
  const loaded = useLoad([subject, view, checks], () => loadNetwork(subject, last.current));
  last.current = loaded.value;
  const check = useRef(() => setChecks((count) => count + 1)).current;
  useEffect(() => {
    addEventListener("focus", check);
    return () => removeEventListener("focus", check);
  }, [check]);
  return [loaded, check];
}

function offersOf({ subject, report }: Network): Offer[] {
  const page = {
    label: "The layers as one HTML page",
    fileName: "layers",
    request: { format: "html", subject },
  };
  return [...reportOffers(subject, report, "layers"), page];
}

function Comparison({ place, listings }: { place: Place; listings?: Listings }): VNode {
  const subject = { ...pathsIn(place), options: optionsIn(place) };
  const [{ value, error, isLoading }, check] = useNetwork(subject, place.view);
  const controls = useLayerControls();
  // What was shown before a failure must not come back while the next attempt runs.
  const outdated = useRef<Network>();
  if (!isLoading) outdated.current = error ? value : undefined;
  const network =
    value && value !== outdated.current && areSameDumps(value.subject, subject) ? value : undefined;
  const isMapped = network ? figureOf(network.report, "order") === "map" : isLoading;
  return (
    <>
      {listings && (!isMapped || hasPickedFiles(place)) && (
        <FilePickers place={place} listings={listings} />
      )}
      <LayerOptions
        subject={subject}
        controls={controls}
        menu={network && <ExportMenu label="Export" offers={offersOf(network)} />}
      />
      {error && (
        <div class="row">
          <Failure error={error} />
          <button onClick={check}>Compare again</button>
        </div>
      )}
      {!network && !error && <Busy />}
      {network && (
        <div class="report" aria-busy={isLoading}>
          {network.isRenewed && (
            <p class="message" role="status">
              The dumps have changed, and were compared again.
            </p>
          )}
          <Finding report={network.report} />
          <LayerViews place={place} network={network} onOutdated={check} />
        </div>
      )}
    </>
  );
}

function Dumps({ roots }: { roots: NonNullable<Workspace["dumps"]> }): VNode {
  const place = usePlace();
  const loaded = useLoad([place.ref, place.test], () => listFolders(place));
  const listings = loaded.isLoading || loaded.error ? undefined : loaded.value;
  return (
    <>
      <FolderNavigator place={place} roots={roots} listings={listings} />
      <Failure error={loaded.error} />
      {listings && areChosen(place, listings) && <Comparison place={place} listings={listings} />}
    </>
  );
}

export function LayersPage({ dumps }: { dumps: Workspace["dumps"] }): VNode {
  const place = usePlace();
  return (
    <>
      <header>
        <h1>Layers</h1>
      </header>
      {dumps && !isExport && <Dumps roots={dumps} />}
      {dumps && isExport && (
        <>
          <p class="muted">
            {[dumps.ref, pathsIn(place).ref].join(" ")} →{" "}
            {[dumps.test, pathsIn(place).test].join(" ")}
          </p>
          <Comparison place={place} />
        </>
      )}
      {!dumps && (
        <Empty title="Which layer broke the model?">
          <p>
            The viewer reads only the folders that it is started with. Start it with your dumps:
          </p>
          <code>trace-view --traceRef float/ --traceTest int8/ --traceInfo artifacts/</code>
        </Empty>
      )}
    </>
  );
}
