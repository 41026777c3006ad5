// Each layer's error, in the order of the network.

import type { VNode } from "preact";
import { readable } from "../data/format";
import { CONDITIONS, fails, type Layer } from "../data/network";
import { numberIn } from "../data/records";
import type { Theme } from "../state/screen";
import { Chart, Panel, type Plot } from "./chart";

const METRICS = [
  { column: "sqnr_db", title: "Signal to noise; higher is better", axis: "SQNR (dB)" },
  { column: "rel_mae", title: "Relative mean absolute error", axis: "MAE / mean |reference|" },
  { column: "max_abs", title: "Largest absolute error", axis: "Max |error|" },
  { column: "mae", title: "Mean absolute error", axis: "MAE" },
];

/** The figures of a layer with a NaN are of its other values only, and may look perfect. */
const plottedValue = ({ fields }: Layer, column: string): number =>
  fields.status === "ok" ? numberIn(fields[column]) : NaN;

/** A sign above the plot, for a layer that fails or has no point. A failing one also gets a line. */
function markOf(layer: Layer, theme: Theme): object {
  const color = fails(layer) ? theme.bad : theme.muted;
  const sign = layer.condition.sign || CONDITIONS.empty.sign;
  return {
    xAxis: layer.position,
    lineStyle: {
      color: fails(layer) ? color : "transparent",
      type: layer.isCulprit ? "solid" : "dotted",
      width: layer.isCulprit ? 2 : 1,
    },
    label: {
      color,
      fontWeight: "bold",
      fontSize: 13,
      formatter: () => sign,
    },
  };
}

const culpritLabelOf = ({ position }: Layer, theme: Theme): object => ({
  xAxis: position,
  lineStyle: { color: "transparent" },
  label: { position: "insideStartTop", color: theme.bad, formatter: () => "culprit" },
});

function plotOf(layers: Layer[], { column, axis }: (typeof METRICS)[number], theme: Theme): Plot {
  const point = (layer: Layer): object => ({
    value: plottedValue(layer, column),
    ...(fails(layer) && { itemStyle: { color: theme.bad } }),
    ...(layer.isCulprit && { symbolSize: 10 }),
  });
  const marked = layers.filter(
    (layer) => layer.isCulprit || fails(layer) || Number.isNaN(plottedValue(layer, column)),
  );
  return {
    x: {
      name: "Layer, in order",
      format: String,
      more: { type: "category", data: layers.map(({ position }) => position + 1) },
    },
    y: { name: axis },
    series: [
      {
        type: "line",
        symbol: "circle",
        symbolSize: layers.length > 100 ? 3 : 6,
        showAllSymbol: true,
        markLine: {
          silent: true,
          symbol: "none",
          data: [
            ...marked.map((layer) => markOf(layer, theme)),
            ...marked
              .filter(({ isCulprit }) => isCulprit)
              .map((layer) => culpritLabelOf(layer, theme)),
          ],
        },
        data: layers.map(point),
      },
    ],
    describe: (position) => {
      const layer = layers[position];
      if (!layer) return [];
      const value = readable(layer.fields[column] ?? "not defined", "number");
      return [
        layer.label,
        `${fails(layer) ? "It fails" : "A layer"} ${layer.condition.text}.`,
        layer.fields.status === "ok" ? `${axis}: ${value}` : "",
        "Click to open it.",
      ];
    },
  };
}

interface Props {
  layers: Layer[];
  onOpen: (layer?: Layer) => void;
}

export function NetworkPlots({ layers, onOpen }: Props): VNode {
  return (
    <div class="pictures four">
      {METRICS.map((metric) => (
        <Panel title={metric.title}>
          <Chart
            data={layers}
            plot={(theme) => plotOf(layers, metric, theme)}
            onClick={(position) => onOpen(layers[position])}
          />
        </Panel>
      ))}
    </div>
  );
}
