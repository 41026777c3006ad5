// Which report gets which pictures.

import type { ComponentChildren, VNode } from "preact";
import { textIn } from "../data/records";
import type { Frame, Report, Subject } from "../data/types";
import { ChangeBars, TopBars } from "./bars";
import { Breakdown, Recommendations } from "./breakdown";
import { Graph } from "./graph";
import { MemoryPlots } from "./memory";
import { OpProfile } from "./op_profile";
import { Roofline } from "./roofline";

/** `first` is the report's first table, and `shown` the one that the user has chosen. */
type Picture = (report: Report, first: Frame, shown: Frame, subject: Subject) => ComponentChildren;

const top =
  (value: string, sections?: string): Picture =>
  (_, first) => <TopBars frame={first} value={value} sections={sections} />;

const memory: Picture = (report) => <MemoryPlots report={report} />;

const profileSteps: Picture = (report, steps) => (
  <>
    <Breakdown
      title="Step time"
      frame={steps}
      noun="Step"
      labelOf={(row) => textIn(row.stepname)}
      parts={steps.columns
        .map(({ name }) => name)
        .filter((name) => name.endsWith("TimeMs") && name !== "stepTimeMs")}
      isStacked
    />
    <Recommendations report={report} />
  </>
);

const deviceTime =
  (title: string, noun: string, label: string): Picture =>
  (_, first) => (
    <Breakdown
      title={title}
      frame={first}
      noun={noun}
      labelOf={(row) => textIn(row[label])}
      parts={["compute_ns", "exposed_comm_ns", "exposed_copy_ns", "idle_ns"]}
      isStacked
    />
  );

const PICTURES: Record<string, Picture> = {
  summary: top("self_ns", "side"),
  operators: top("device_ns"),
  paths: top("gpu_busy_ns"),
  kernel_stats: top("total_duration_us"),
  hlo_stats: top("total_self_time"),
  framework_op_stats: top("total_self_time", "host_or_device"),
  memory,
  memory_viewer: memory,
  memory_profile: memory,
  overview_page: profileSteps,
  input_pipeline_analyzer: profileSteps,
  op_profile: (_report, _first, shown) => <OpProfile frame={shown} />,
  roofline_model: (report, ops) => <Roofline report={report} frame={ops} />,
  "time-diff": (_, names) => <ChangeBars frame={names} value="delta_ns" />,
  "memory-diff": (_, peak) => <ChangeBars frame={peak} value="delta_bytes" />,
  steps: (_, steps) => (
    <Breakdown
      title="Each step, and the device work that it launched"
      frame={steps}
      noun="Step"
      labelOf={(row) => textIn(row.position)}
      parts={["duration_ns", "device_ns"]}
    />
  ),
  ranks: deviceTime(
    "Where each rank's time goes; a straggler communicates least",
    "Rank",
    "source",
  ),
  devices: deviceTime("Where each device's time goes", "Device", "device"),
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
