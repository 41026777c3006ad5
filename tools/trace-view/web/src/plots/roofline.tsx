// Work by its FLOP rate and its FLOPs per byte, under the limits of its device.

import type { VNode } from "preact";
import { count, counted, duration, readable, real } from "../data/format";
import { When } from "../parts/messages";
import type { Loaded } from "../state/load";
import type { Theme } from "../state/screen";
import { Chart, Panel, type Plot } from "./chart";
import { coloursOfGroups } from "./colours";

/** A limit that is not known is infinite. */
export interface Roof {
  flopsPerS: number;
  bytesPerS: number;
}

export interface Work {
  name: string;
  /** It gives the colour. */
  group: string;
  timeNs: number;
  /** Work for which either of these is not above 0 has no place in the picture. */
  flopsPerS: number;
  flopsPerByte: number;
  roof: Roof;
  /** Further lines of its tooltip. */
  more: string[];
}

const MOST_ROOFS = 4;
const LARGEST_DOT_PIXELS = 40;
const SMALLEST_DOT_PIXELS = 4;

const isPlaced = (work: Work): boolean =>
  work.flopsPerS > 0 && work.flopsPerByte > 0 && Number.isFinite(work.flopsPerByte);
const limitAt = (roof: Roof, flopsPerByte: number): number =>
  Math.min(roof.flopsPerS, roof.bytesPerS * flopsPerByte);
const shareOfLimit = (work: Work): number => work.flopsPerS / limitAt(work.roof, work.flopsPerByte);
const timeOf = (works: Work[]): number => works.reduce((sum, { timeNs }) => sum + timeNs, 0);
const rate = (number: number, unit: string): string =>
  `${count(number)}${number < 999.5 ? " " : ""}${unit}/s`;

function nameOfRoof({ flopsPerS, bytesPerS }: Roof): string {
  return [
    Number.isFinite(flopsPerS) && rate(flopsPerS, "FLOP"),
    Number.isFinite(bytesPerS) && rate(bytesPerS, "B"),
  ]
    .filter(Boolean)
    .join(", ");
}

/** The group with the most time comes first. */
function groupedBy(works: Work[], keyOf: (work: Work) => string): [string, Work[]][] {
  const groups = new Map<string, Work[]>();
  for (const work of works) {
    const group = groups.get(keyOf(work)) ?? [];
    groups.set(keyOf(work), group);
    group.push(work);
  }
  return [...groups].sort(([, left], [, right]) => timeOf(right) - timeOf(left));
}

/** Each type of number has a peak of its own, so there may be several. */
const roofsOf = (works: Work[]): Roof[] =>
  groupedBy(works, ({ roof }) => nameOfRoof(roof)).flatMap(([name, [first]]) =>
    name && first ? [first.roof] : [],
  );

function dotSizer(works: Work[]): (work: Work) => number {
  const longest = works.reduce((most, { timeNs }) => Math.max(most, timeNs), 1);
  return ({ timeNs }) => LARGEST_DOT_PIXELS * Math.sqrt(timeNs / longest);
}

/** Powers of ten, with room for the dots at the ends. */
function logAxis(values: number[]): {
  type: string;
  splitNumber: number;
  min: number;
  max: number;
} {
  const known = values.filter((value) => value > 0 && Number.isFinite(value)).sort((a, b) => a - b);
  return {
    type: "log",
    splitNumber: 12,
    min: 10 ** Math.floor(Math.log10((known[0] ?? 1) / 1.5)),
    max: 10 ** Math.ceil(Math.log10((known.at(-1) ?? 1) * 1.5)),
  };
}

function plotOf(works: Work[], theme: Theme): Plot {
  const roofs = roofsOf(works).slice(0, MOST_ROOFS);
  const ridgeOf = (roof: Roof): number => roof.flopsPerS / roof.bytesPerS;
  const x = logAxis([...works.map((work) => work.flopsPerByte), ...roofs.map(ridgeOf)]);
  const y = logAxis([
    ...works.map((work) => work.flopsPerS),
    ...roofs.map((roof) => limitAt(roof, x.max)),
  ]);
  const groups = groupedBy(works, ({ group }) => group);
  const sizeOf = dotSizer(works);
  const colours = coloursOfGroups(
    groups.map(([name]) => name),
    theme,
  );
  const ring = { symbol: "emptyCircle", symbolSize: SMALLEST_DOT_PIXELS };
  const dots = groups.map(([name, group]) => ({
    type: "scatter",
    name,
    color: colours.get(name),
    itemStyle: { opacity: 0.65 },
    data: group.map((work) => ({
      value: [work.flopsPerByte, work.flopsPerS],
      ...(sizeOf(work) < SMALLEST_DOT_PIXELS ? ring : { symbolSize: sizeOf(work) }),
    })),
  }));
  const lines = roofs.map((roof, i) => ({
    type: "line",
    name: `limit: ${nameOfRoof(roof)}`,
    silent: true,
    showSymbol: false,
    color: theme.muted,
    lineStyle: { width: 1.5, type: i === 0 ? "solid" : "dashed" },
    data: [x.min, ridgeOf(roof), x.max]
      .filter((at) => at >= x.min && at <= x.max)
      .map((at) => [at, limitAt(roof, at)]),
  }));
  return {
    x: { name: "Operational intensity (FLOP per byte)", more: x },
    y: { name: "FLOP per second", format: count, more: y },
    series: [...dots, ...lines],
    hasLegend: true,
    isByPoint: true,
    describe: (index, series) => {
      const work = groups[series]?.[1][index];
      if (!work) return [];
      return [
        readable(work.name, "symbol"),
        `${rate(work.flopsPerS, "FLOP")} at ${real(work.flopsPerByte)} FLOP per byte`,
        `takes ${duration(work.timeNs)}`,
        shareOfLimit(work) > 0 ? `${readable(shareOfLimit(work), "fraction")} of its limit` : "",
        ...work.more,
      ];
    },
  };
}

function notesOn(all: Work[], withoutRoof: string): string[] {
  const placed = all.filter(isPlaced);
  const leftOut = all.filter((work) => !isPlaced(work));
  const over = placed.filter((work) => shareOfLimit(work) > 1);
  const roofs = roofsOf(placed).length;
  const sizeOf = dotSizer(placed);
  const some = (works: Work[]): string =>
    `${counted(works.length, "row")} with ${readable(timeOf(works) / timeOf(all), "fraction")} of the time`;
  return [
    leftOut.length > 0 && `Left out for lack of FLOPs or bytes: ${some(leftOut)}.`,
    over.length > 0 &&
      `Above the limit: ${some(over)}. FLOPs and bytes are estimates, and data in a cache or in on-chip memory comes faster than the main memory's limit.`,
    placed.some((work) => sizeOf(work) < SMALLEST_DOT_PIXELS) &&
      "A ring stands for a dot that would be too small to see.",
    roofs === 0 && withoutRoof,
    roofs > 1 && "Rows have different limits, and a dot's tooltip goes by its own.",
    roofs > MOST_ROOFS && `Of ${roofs} limits, the ${MOST_ROOFS} with the most time are drawn.`,
  ].filter((note) => typeof note === "string");
}

interface Props {
  loaded: Loaded<Work[]>;
  /** What to say if no work has FLOPs, and if no limit is known. */
  withoutDots: string;
  withoutRoof: string;
  /** What a click on that dot does, if anything. */
  actionOf?: (work: Work) => (() => void) | undefined;
}

export function Roofline({ loaded, withoutDots, withoutRoof, actionOf }: Props): VNode {
  const body = (all: Work[]): VNode => {
    const placed = all.filter(isPlaced);
    if (placed.length === 0) return <p class="muted">{withoutDots}</p>;
    const pick = (index: number, series: number): void => {
      const work = groupedBy(placed, ({ group }) => group)[series]?.[1][index];
      if (work) actionOf?.(work)?.();
    };
    const isLinked = placed.some((work) => actionOf?.(work));
    return (
      <div class="tall">
        <Chart data={all} plot={(theme) => plotOf(placed, theme)} onPick={pick} />
        <p class="note">
          {notesOn(all, withoutRoof).join(" ")} {isLinked && "A click on a dot opens its graph."}
        </p>
      </div>
    );
  };
  return (
    <Panel title="Roofline: a dot's area is its time">
      <When loaded={loaded}>{body}</When>
    </Panel>
  );
}
