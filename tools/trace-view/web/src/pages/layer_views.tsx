// The views of a comparison of layers: the summary of all, one layer, or several.

import type { VNode } from "preact";
import { counted, whole } from "../data/format";
import { CONDITIONS, fails, type Layer, mostTelling, type Network } from "../data/network";
import { figureOf, textIn } from "../data/records";
import { isExport } from "../data/server";
import type { Frame } from "../data/types";
import { Menu, Select, Tabs } from "../parts/controls";
import { Empty } from "../parts/messages";
import { LayerPlots } from "../plots/layer";
import { NetworkPlots } from "../plots/network";
import { adjust, go, optionKey, type Place } from "../state/location";
import { Table } from "../table/table";
import { withoutView } from "../table/view";
import { patternFor } from "./layer_options";

interface Props {
  place: Place;
  network: Network;
  /** There are signs that the files have changed since `network` was made. */
  onOutdated: () => void;
}

const VIEWS = [
  { value: "network", label: "Network error summary" },
  { value: "single", label: "Single" },
  { value: "multi", label: "Multi" },
];
const VIEWS_OF_ONE_LAYER = [
  { value: "plots", label: "Plots" },
  { value: "tables", label: "Tables" },
];

/** As the URL's `names`, it says that the user has chosen no layer. */
const NO_NAMES = "\n";

const numbered = ({ position, label }: Layer): string => `${position + 1}. ${label}`;

function choiceOf(layer: Layer): { value: string; label: string } {
  const note = fails(layer) ? " (fails)" : "";
  return { value: layer.label, label: numbered(layer) + note };
}

/** A URL has the layers' labels, or else their numbers from 1, as the charts count them. */
function labelsIn({ layers }: Network, labels?: string, numbers?: string): string[] | undefined {
  return (
    labels?.split("\n").filter(Boolean) ??
    numbers?.split(",").flatMap((number) => layers[Number(number) - 1]?.label ?? [])
  );
}

const openLayer = (place: Place, layer?: Layer): void =>
  go({ ...withoutView(place), view: "single", name: layer?.label, layer: "" });

function Plots({ network, onOutdated, label }: Props & { label: string }): VNode {
  const layer = network.layers.find((candidate) => candidate.label === label);
  if (!layer) return <p class="message warning">This comparison has no layer {label}.</p>;
  return <LayerPlots network={network} layer={layer} onOutdated={onOutdated} />;
}

/** It is also the legend of the signs in the plots. */
function Tally({ network: { layers, report } }: Pick<Props, "network">): VNode {
  const counts = Object.values(CONDITIONS)
    .map((condition) => ({
      ...condition,
      count: layers.filter((layer) => layer.condition === condition).length,
    }))
    .filter(({ count }) => count > 0);
  return (
    <div class="row tally">
      <strong>
        Failing: {whole(layers.filter(fails).length)} of {counted(layers.length, "layer")}
      </strong>
      <ul class="row" aria-label="Layers by condition">
        {counts.map(({ text, sign, tone, count }) => (
          <li class={`badge ${tone}`}>{`${sign} ${whole(count)} ${text}`.trim()}</li>
        ))}
      </ul>
      <span class="muted">
        Paired: {figureOf(report, "paired")}. Order: {figureOf(report, "order")}.
      </span>
    </div>
  );
}

function Tables({ place, network }: Props): VNode {
  const { subject, report, layers } = network;
  const tables = report.tables.filter(({ size }) => size > 0);
  const table = (tables.find(({ name }) => name === place.table) ?? tables[0]) as Frame;
  const ofLayers = table.name === "layers";
  const isFailing = (position: number): boolean => layers[position]?.fields.gate === "fail";
  return (
    <Table
      key={table.name}
      subject={subject}
      table={table}
      fileName={table.name}
      onOpen={
        ofLayers && layers.length > 1
          ? ([position]) => openLayer(place, layers[position])
          : undefined
      }
      isMarked={([position]) => ofLayers && isFailing(position)}
    >
      {tables.length > 1 && (
        <Tabs
          label="Tables"
          look="switch"
          choices={tables.map(({ name }) => ({ value: name }))}
          chosen={table.name}
          onChoose={(name) => go({ ...withoutView(place), table: name })}
        />
      )}
    </Table>
  );
}

function Summary(props: Props): VNode {
  const { place, network } = props;
  return (
    <>
      <Tally network={network} />
      <NetworkPlots layers={network.layers} onOpen={(layer) => openLayer(place, layer)} />
      <Tables {...props} />
    </>
  );
}

function Single(props: Props): VNode {
  const { place, network } = props;
  const { layers } = network;
  const label =
    labelsIn(network, place.name, place.layer)?.[0] ?? mostTelling(network)?.label ?? "";
  const layer = layers.find((candidate) => candidate.label === label);
  const choose = (name?: string): void => adjust({ name, layer: "" });
  const stepButton = (step: number, text: string): VNode => {
    const next = layer && layers[layer.position + step];
    return (
      <button disabled={!next} onClick={() => choose(next?.label)}>
        {text}
      </button>
    );
  };
  const narrow = (): void =>
    go({
      ...withoutView(place),
      view: "tables",
      table: "channels",
      [optionKey("layer")]: patternFor(textIn(layer?.fields.name)),
    });
  return (
    <>
      <div class="row options layer-choice">
        <Select label="Layer" choices={layers.map(choiceOf)} chosen={label} onChoose={choose} />
        {stepButton(-1, "Previous")}
        {stepButton(1, "Next")}
        {!isExport && layer && layer.fields.max_abs !== null && (
          <button title="Compare only this layer, with a row for each channel" onClick={narrow}>
            By channel
          </button>
        )}
      </div>
      <Plots {...props} label={label} />
    </>
  );
}

function Multi(props: Props): VNode {
  const { place, network } = props;
  const { layers } = network;
  const telling = mostTelling(network)?.position ?? 0;
  const chosen =
    labelsIn(network, place.names, place.layers) ??
    layers.slice(Math.max(telling - 1, 0), telling + 1).map(({ label }) => label);
  const toggle = (toggled: Layer): void => {
    const kept = layers.filter((layer) => chosen.includes(layer.label) !== (layer === toggled));
    adjust({ names: kept.map(({ label }) => label).join("\n") || NO_NAMES, layers: "" });
  };
  return (
    <>
      <div class="row options left">
        <Menu label={`Layers (${chosen.length})`}>
          {layers.map((layer) => (
            <label>
              <input
                type="checkbox"
                checked={chosen.includes(layer.label)}
                onChange={() => toggle(layer)}
              />
              {choiceOf(layer).label}
            </label>
          ))}
        </Menu>
      </div>
      {chosen.length === 0 && <Empty title="Choose some layers" />}
      {chosen.map((label) => (
        <Plots key={label} {...props} label={label} />
      ))}
    </>
  );
}

export function LayerViews(props: Props): VNode {
  const { place, network } = props;
  const { layers } = network;
  const choices = layers.length > 1 ? VIEWS : VIEWS_OF_ONE_LAYER;
  const view = (choices.find(({ value }) => value === place.view) ?? choices[0])?.value;
  const culprit = layers.length > 1 && layers.find(({ isCulprit }) => isCulprit);
  return (
    <>
      <div class="row tabbed">
        <Tabs
          label="Views"
          choices={choices}
          chosen={view}
          onChoose={(chosen) => go({ ...withoutView(place), view: chosen })}
        />
        {culprit && (
          <button class="culprit" onClick={() => openLayer(place, culprit)}>
            Open the culprit: {numbered(culprit)}
          </button>
        )}
      </div>
      {view === "network" && <Summary {...props} />}
      {view === "single" && <Single {...props} />}
      {view === "multi" && <Multi {...props} />}
      {view === "plots" && <Plots {...props} label={layers[0]?.label ?? ""} />}
      {view === "tables" && <Tables {...props} />}
    </>
  );
}
