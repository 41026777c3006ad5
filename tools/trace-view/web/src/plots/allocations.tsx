// An allocator's memory over time, and its peak by name and by stack.

import type { VNode } from "preact";
import { bytes, duration, whole } from "../data/format";
import { type Fields, figureOf, largest, numberIn, tableOf, textIn } from "../data/records";
import type { Frame, Report } from "../data/types";
import { When } from "../parts/messages";
import { useLoad } from "../state/load";
import { useTheme } from "../state/screen";
import { Bars, MOST_BARS } from "./bars";
import { Chart, Panel } from "./chart";
import { colourOf, tint } from "./colours";
import { Flame } from "./flame";
import { loadTree } from "./flame_tree";
import { type Curves, curvesPlot, loadPoints, ThinningNote } from "./memory_curves";

/** Times count from the first event. They come as text where a number could not hold them. */
function withElapsed(points: Fields[]): Fields[] {
  const start = BigInt(points[0]?.time_ns ?? 0);
  return points.map((point) => ({
    ...point,
    elapsed_ns: Number(BigInt(point.time_ns ?? 0) - start),
  }));
}

function curvesOf(points: Fields[], report: Report): Curves {
  const hasTimes = points.every((point) => point.time_ns !== null);
  return {
    x: hasTimes
      ? { column: "elapsed_ns", name: "Time since the first event", format: duration }
      : { column: "event", name: "Allocations and frees, in order", format: whole },
    name: "Memory",
    columns: ["allocated_bytes", "reserved_bytes"],
    peak: numberIn(figureOf(report, "peak_allocated_bytes")),
    eventOf: ({ change_bytes: change, name }) =>
      `${numberIn(change) < 0 ? "frees" : "allocates"} ${bytes(Math.abs(numberIn(change)))} ${textIn(name)}`,
  };
}

function OverTime({ report, frame }: { report: Report; frame: Frame }): VNode {
  const loaded = useLoad(frame.frame, async () => withElapsed(await loadPoints(frame)));
  return (
    <Panel title="Allocations over time">
      <When loaded={loaded}>
        {(points) => (
          <>
            <Chart
              data={points}
              plot={(theme) => curvesPlot(points, curvesOf(points, report), theme)}
            />
            <ThinningNote frame={frame} shown={points.length} />
          </>
        )}
      </When>
    </Panel>
  );
}

function Largest({ frame }: { frame: Frame }): VNode {
  const loaded = useLoad(frame.frame, async () =>
    (await largest(frame, "bytes", MOST_BARS)).map((row) => ({
      label: textIn(row.name),
      value: numberIn(row.bytes),
      meaning: "memory",
    })),
  );
  return (
    <Panel title="The largest at the peak">
      <When loaded={loaded}>{(bars) => <Bars bars={bars} unit="bytes" />}</When>
    </Panel>
  );
}

function Stacks({ frame }: { frame: Frame }): VNode {
  const colour = colourOf("memory", useTheme());
  const loaded = useLoad(frame.frame, () => loadTree(frame, "bytes"));
  return (
    <Panel title="Flame graph of the memory at the peak" isWide>
      <When loaded={loaded}>
        {(tree) => (
          <Flame
            tree={tree}
            format={bytes}
            colourOf={({ children }) => tint(colour, children.length > 0 ? 0.45 : 0.9)}
          />
        )}
      </When>
    </Panel>
  );
}

export function AllocationPlots({ report }: { report: Report }): VNode {
  const [timeline, peak, stacks] = ["timeline", "peak", "stacks"]
    .map((name) => tableOf(report, name))
    .map((frame) => (frame?.size ? frame : undefined));
  return (
    <>
      {timeline && <OverTime report={report} frame={timeline} />}
      {peak && <Largest frame={peak} />}
      {stacks && <Stacks frame={stacks} />}
    </>
  );
}
