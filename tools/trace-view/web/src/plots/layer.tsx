// One layer: the test against the reference, both by index, and their histograms.

import type { VNode } from "preact";
import { exported } from "../data/exported";
import { count, counted, real, whole } from "../data/format";
import { fails, filesStateOf, type Layer, type Network } from "../data/network";
import { type Fields, figureOf, numberIn, recordsOf, textIn } from "../data/records";
import { ask } from "../data/server";
import type { Cell, Report } from "../data/types";
import { Busy, Failure } from "../parts/messages";
import { useLoad } from "../state/load";
import type { Theme } from "../state/screen";
import { Chart, marker, Panel, type Plot } from "./chart";

const SIDES = [
  { key: "ref", name: "reference" },
  { key: "test", name: "test" },
];

/** Round numbers just outside the values, the same for both axes. */
function roundExtent(histogram: Fields[]): { min: number; max: number } {
  const [low, high] = [numberIn(histogram[0]?.low), numberIn(histogram.at(-1)?.high)];
  const step = 10 ** Math.floor(Math.log10((high - low) / 2));
  return { min: Math.floor(low / step) * step, max: Math.ceil(high / step) * step };
}

function scatterPlot(density: Fields[], histogram: Fields[], theme: Theme): Plot {
  const extent = roundExtent(histogram);
  const points = density.map((cell) => [cell.ref, cell.test, Math.log10(numberIn(cell.count))]);
  const densest = density.reduce((most, cell) => Math.max(most, numberIn(cell.count)), 2);
  const [colour = ""] = theme.series;
  return {
    x: { name: "Reference", more: extent },
    y: { name: "Test", more: extent },
    isByPoint: true,
    series: [
      {
        type: "scatter",
        symbol: "rect",
        symbolSize: density.length < 300 ? 5 : 2.5,
        progressive: 0,
        data: points,
      },
      {
        type: "line",
        silent: true,
        showSymbol: false,
        lineStyle: { color: theme.muted, width: 1, type: "dashed" },
        data: [
          [extent.min, extent.min],
          [extent.max, extent.max],
        ],
      },
    ],
    more: {
      visualMap: {
        show: false,
        seriesIndex: 0,
        min: 0,
        max: Math.log10(densest),
        inRange: { color: [colour, theme.text] },
      },
    },
    describe: (index) => {
      const cell = density[index] ?? {};
      return [
        counted(numberIn(cell.count), "element"),
        `reference near ${real(numberIn(cell.ref))}`,
        `test near ${real(numberIn(cell.test))}`,
      ];
    },
  };
}

/** A line from each stretch's least value to its largest looks as the line through all would. */
function seriesPlot(series: Fields[], metrics: Fields, theme: Theme): Plot {
  const extentOf = (stretch: Fields, side: string): string =>
    [...new Set(["min", "max"].map((end) => real(numberIn(stretch[`${side}_${end}`]))))].join(
      " to ",
    );
  return {
    x: {
      name: "Flat index",
      format: (index) => (series.length < 1000 ? whole(index) : count(index)),
      more: { min: "dataMin", max: "dataMax", minInterval: 1 },
    },
    y: { name: "Value", more: { scale: true } },
    hasLegend: true,
    series: SIDES.map(({ key, name }) => ({
      type: "line",
      name,
      showSymbol: series.length < 60,
      lineStyle: { width: 1, opacity: 0.7 },
      markLine:
        key === "test" && numberIn(metrics.max_abs) > 0
          ? marker(theme, numberIn(metrics.argmax), "max error")
          : undefined,
      data: series.flatMap((stretch) =>
        ["min", "max"].map((end) => [stretch.index, stretch[`${key}_${end}`]]),
      ),
    })),
    describe: (index) => {
      const stretch = series[Math.floor(index / 2)] ?? {};
      return [
        `from index ${whole(numberIn(stretch.index))}`,
        ...SIDES.map(({ key, name }) => `${name}: ${extentOf(stretch, key)}`),
      ];
    },
  };
}

/** On a log scale, or the zeros after a ReLU would be all that shows. */
function histogramPlot(histogram: Fields[]): Plot {
  return {
    x: { name: "Value", more: roundExtent(histogram) },
    y: {
      name: "Elements",
      format: (value) => (value < 1 ? "" : count(value)),
      more: { type: "log", min: 0.5 },
    },
    hasLegend: true,
    series: SIDES.map(({ key, name }) => ({
      type: "line",
      name,
      step: "middle",
      showSymbol: false,
      lineStyle: { width: 1 },
      areaStyle: { opacity: 0.25, origin: "start" },
      data: histogram.map((bin) => [
        (numberIn(bin.low) + numberIn(bin.high)) / 2,
        numberIn(bin[`${key}_count`]) || 0.5,
      ]),
    })),
    describe: (index) => {
      const bin = histogram[index] ?? {};
      return [
        `${real(numberIn(bin.low))} to ${real(numberIn(bin.high))}`,
        ...SIDES.map(({ key, name }) => `${name}: ${whole(numberIn(bin[`${key}_count`]))}`),
      ];
    },
  };
}

function Metrics({ metrics }: { metrics: Fields }): VNode {
  const text = (key: string): string =>
    typeof metrics[key] === "number" ? real(metrics[key]) : String(metrics[key] ?? "–");
  const figures = [
    ["SQNR", `${text("sqnr_db")} dB`],
    ["Relative MAE", text("rel_mae")],
    ["MAE", text("mae")],
    ...("median_abs" in metrics ? [["Median error", text("median_abs")]] : []),
    ["RMSE", text("rmse")],
    ["Max error", text("max_abs")],
    ["At index", text("argmax")],
    ["Reference there", text("ref_at_max")],
    ["Test there", text("test_at_max")],
    ["Cosine", text("cosine")],
    ["Correlation", text("pcc")],
    ["Slope", text("slope")],
    ["Not close", text("not_close")],
  ];
  return (
    <dl class="figures">
      {figures.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function problemOf(metrics: Fields, firstNonfinite: Cell): string | undefined {
  const problems: Record<string, string> = {
    size_mismatch: `The sizes differ: the reference has ${metrics.n_ref} elements, and the test ${metrics.n_test}.`,
    missing_ref: "This layer has no reference.",
    missing_test: "This layer has no test dump.",
  };
  if (metrics.status === "size_mismatch" && metrics.n_ref === metrics.n_test)
    return "A file of this layer does not have the size that its name or its type states.";
  const hasNonfinite = numberIn(metrics.nonfinite_ref) + numberIn(metrics.nonfinite_test) > 0;
  const where =
    firstNonfinite === null ? "" : ` The first that differs is at index ${firstNonfinite}.`;
  const leftOut = `Values that are not finite are left out: ${metrics.nonfinite_ref} of the reference, and ${metrics.nonfinite_test} of the test.${where}`;
  return problems[textIn(metrics.status)] ?? (hasNonfinite ? leftOut : undefined);
}

interface Binned {
  of: Layer;
  report: Report;
  density: Fields[];
  histogram: Fields[];
  series: Fields[];
}

function Pictures({ binned }: { binned: Binned }): VNode {
  const { density, histogram, series } = binned;
  return (
    <div class="pictures three">
      <Panel title="Test against reference; the line is y = x">
        <Chart data={binned} plot={(theme) => scatterPlot(density, histogram, theme)} />
      </Panel>
      <Panel title="Histograms">
        <Chart data={binned} plot={() => histogramPlot(histogram)} />
      </Panel>
      <Panel title="Both series">
        <Chart data={binned} plot={(theme) => seriesPlot(series, binned.of.fields, theme)} />
      </Panel>
    </div>
  );
}

interface Props {
  network: Network;
  layer: Layer;
  /** The files may have changed since `network` was made. */
  onOutdated: () => void;
}

/** The figures are the network's own, and plots show only if they are of the same files. */
export function LayerPlots({ network, layer, onOutdated }: Props): VNode {
  const subject = { ...network.subject, layer: layer.position };
  const filesState = filesStateOf(network.report);
  const isHeld =
    exported?.requestsOf("open").some((request) => request.layer === layer.position) ?? true;
  const loaded = useLoad([subject, filesState], async (): Promise<Binned | undefined> => {
    if (!isHeld) return undefined;
    try {
      const report = await ask("open", { subject });
      if (filesStateOf(report) !== filesState) throw new Error("The dumps have changed.");
      const [density = [], histogram = [], series = []] = await Promise.all(
        report.tables.slice(1).map((table) => recordsOf(table)),
      );
      return { of: layer, report, density, histogram, series };
    } catch (error) {
      onOutdated();
      throw error;
    }
  });
  const binned = loaded.isLoading || loaded.error ? undefined : loaded.value;
  const hasValues = layer.fields.max_abs !== null;
  const problem = problemOf(
    layer.fields,
    binned ? figureOf(binned.report, "first_nonfinite") : null,
  );
  return (
    <section class="layer">
      <h2>
        {layer.label} <span class="muted">{binned && figureOf(binned.report, "shape")}</span>{" "}
        {layer.isCulprit && <span class="badge bad">culprit</span>}{" "}
        {fails(layer) && <span class="badge bad">fails</span>}
      </h2>
      {problem && <p class={`message ${fails(layer) ? "loss" : "warning"}`}>{problem}</p>}
      {hasValues && <Metrics metrics={layer.fields} />}
      <Failure error={loaded.error} />
      {loaded.isLoading && <Busy />}
      {binned && binned.density.length > 0 && <Pictures binned={binned} />}
      {!isHeld && hasValues && <p class="message">This export has no plots of this layer.</p>}
    </section>
  );
}
