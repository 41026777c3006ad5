// Any kind of memory over time.

import type { VNode } from "preact";
import { bytes, real, whole, words } from "../data/format";
import { derive, type Fields, numberIn, recordsOf } from "../data/records";
import type { Frame } from "../data/types";
import type { Theme } from "../state/screen";
import { type Axis, bytesAxis, marker, type Plot } from "./chart";
import { colourOf } from "./colours";

export interface Curves {
  /** `unit` is what 1 in the column is on the axis. */
  x: Axis & { column: string; unit?: number };
  name: string;
  /** The first one has the peak. */
  columns: string[];
  /** It is needed where the peak may lie before the first point. */
  peak?: number;
  eventOf: (point: Fields) => string;
}

export async function loadPoints(timeline: Frame): Promise<Fields[]> {
  const MOST_POINTS = 20_000;
  return recordsOf(await derive(timeline, { step: "thin", rows: MOST_POINTS }));
}

export function ThinningNote({ frame, shown }: { frame: Frame; shown: number }): VNode | null {
  const all = frame.size + (frame.left_out ?? 0);
  return shown < all ? (
    <p class="note">
      {whole(shown)} of the {whole(all)} events are drawn, among them the peaks.
    </p>
  ) : null;
}

export function curvesPlot(points: Fields[], curves: Curves, theme: Theme): Plot {
  const {
    x,
    columns: [main = ""],
  } = curves;
  const placeOf = (point: Fields): number => numberIn(point[x.column]) * (x.unit ?? 1);
  const highest = (column: string): Fields =>
    points.reduce((best, point) =>
      numberIn(point[column]) > numberIn(best[column]) ? point : best,
    );
  const top = highest(main);
  const peak = curves.peak ?? numberIn(top[main]);
  const peakPlace = placeOf(peak > numberIn(top[main]) ? (points[0] ?? top) : top);
  const differs = (column: string): boolean =>
    points.some((point) => point[column] !== null && point[column] !== point[main]);
  const columns = curves.columns.filter((column) => column === main || differs(column));
  const largest = Math.max(
    peak,
    ...columns.map((column) => numberIn(highest(column)[column]) || 0),
  );
  const isRelative = points.some((point) => numberIn(point[main]) < 0);
  const colours = [colourOf("memory", theme), theme.muted, theme.text];
  return {
    x: { ...x, more: { min: "dataMin", max: "dataMax", minInterval: 1 } },
    y: { name: curves.name, format: bytes, more: isRelative ? {} : bytesAxis(largest) },
    hasLegend: columns.length > 1,
    series: columns.map((column) => ({
      type: "line",
      name: words(column),
      color: colours[curves.columns.indexOf(column)],
      step: "end",
      showSymbol: points.length === 1,
      lineStyle: { width: 1.5 },
      areaStyle: column === main ? { opacity: 0.15 } : undefined,
      markLine: column === main ? marker(theme, peakPlace, `peak ${bytes(peak)}`) : undefined,
      data: points.map((point) => [placeOf(point), point[column]]),
    })),
    describe: (index) => {
      const point = points[index] ?? {};
      const sizes = columns.map((column) => `${words(column)}: ${bytes(numberIn(point[column]))}`);
      return [(x.format ?? real)(placeOf(point)), ...sizes, curves.eventOf(point)];
    },
  };
}
