// Which report gets which pictures.

import type { ComponentChildren, VNode } from "preact";
import { textIn } from "../data/records";
import type { Frame, Report, Subject } from "../data/types";
import { toLongestEvent } from "../state/timeline_links";
import { AllocationPlots } from "./allocations";
import { ChangeBars, TopBars } from "./bars";
import { Breakdown, DeviceTime, Recommendations } from "./breakdown";
import { CallTree, ChangedTree } from "./call_tree";
import { Graph } from "./graph";
import { useOpLink } from "./graph_links";
import { IdlePlots } from "./idle";
import { MemoryPlots } from "./memory";
import { OpProfile } from "./op_profile";
import { OpRoofline, ShapesRoofline } from "./rooflines";

/** `first` is the report's first table, and `shown` the one that the user has chosen. */
type Picture = (report: Report, first: Frame, shown: Frame, subject: Subject) => ComponentChildren;

const top =
  (value: string, sections?: string): Picture =>
  (_, first) => <TopBars frame={first} value={value} sections={sections} />;

/** A click on a bar shows the longest of its events in the timeline. */
const topEvents =
  (value: string, sections?: string): Picture =>
  (_, first) => (
    <TopBars
      frame={first}
      value={value}
      sections={sections}
      placeOf={(row) => toLongestEvent(textIn(row[first.name_column]))}
    />
  );

const memory: Picture = (report, _first, _shown, subject) => (
  <MemoryPlots subject={subject} report={report} />
);

function TopHloOps({ subject, frame }: { subject: Subject; frame: Frame }): VNode {
  const linkOf = useOpLink(subject);
  return (
    <TopBars
      frame={frame}
      value="total_self_time"
      placeOf={(op) => linkOf(textIn(op.program_id), textIn(op.hlo_op_name))}
    />
  );
}

const profileSteps: Picture = (report, steps) => (
  <>
    <Breakdown
      title="Step time"
      frame={steps}
      noun="Step"
      keys={["stepname"]}
      parts={steps.columns
        .map(({ name }) => name)
        .filter((name) => name.endsWith("TimeMs") && name !== "stepTimeMs")}
      isStacked
    />
    <Recommendations report={report} />
  </>
);

const deviceTime =
  (noun: string): Picture =>
  (_, first, _shown, subject) => <DeviceTime subject={subject} frame={first} noun={noun} />;

const PICTURES: Record<string, Picture> = {
  summary: topEvents("self_ns", "side"),
  operators: topEvents("device_ns"),
  paths: top("gpu_busy_ns"),
  kernel_stats: topEvents("total_duration_us"),
  hlo_stats: (_, ops, _shown, subject) => <TopHloOps subject={subject} frame={ops} />,
  framework_op_stats: top("total_self_time", "host_or_device"),
  memory,
  memory_viewer: memory,
  memory_profile: memory,
  overview_page: profileSteps,
  input_pipeline_analyzer: profileSteps,
  op_profile: (_report, _first, shown, subject) => <OpProfile subject={subject} frame={shown} />,
  roofline_model: (report, ops, _shown, subject) => (
    <OpRoofline subject={subject} report={report} frame={ops} />
  ),
  "time-diff": (report, names, _shown, subject) => (
    <>
      <ChangeBars frame={names} value="delta_ns" />
      {"base" in subject && <ChangedTree subject={subject} report={report} />}
    </>
  ),
  "memory-diff": (_, peak) => <ChangeBars frame={peak} value="delta_bytes" />,
  steps: (_, steps) => (
    <Breakdown
      title="Each step, and the device work that it launched"
      frame={steps}
      noun="Step"
      keys={["source", "position"]}
      parts={["duration_ns", "device_ns"]}
    />
  ),
  ranks: deviceTime("Rank"),
  devices: deviceTime("Device"),
  // By module, source or range it is flat.
  tree: (report, paths, _shown, subject) =>
    paths.depth_column ? (
      <CallTree subject={subject} report={report} frame={paths} />
    ) : (
      <TopBars frame={paths} value="device_self_ns" />
    ),
  idle: (_, parts) => <IdlePlots frame={parts} />,
  shapes: (_, shapes) => <ShapesRoofline frame={shapes} />,
  allocations: (report) => <AllocationPlots report={report} />,
};

export function Pictures({
  subject,
  report,
  shown,
}: {
  subject: Subject;
  report: Report;
  shown?: Frame;
}): VNode {
  const [first] = report.tables;
  const hasRows = report.tables.some(({ size }) => size > 0);
  return (
    <div class="pictures">
      {report.graph && <Graph dot={report.graph} />}
      {first && hasRows && PICTURES[report.name]?.(report, first, shown ?? first, subject)}
    </div>
  );
}
