// What the page calls each report, and in which group of tabs it stands.

import { sentence } from "./format";

const GROUPS: Record<string, Record<string, string>> = {
  Findings: { findings: "Findings" },
  Timeline: { events: "Timeline" },
  Overview: {
    overview_page: "Profile overview",
    steps: "Steps",
    devices: "Devices",
    ranks: "Ranks",
    inference_profile: "Requests",
  },
  Time: {
    summary: "By name",
    operators: "Operators",
    tree: "Call tree",
    paths: "Range paths",
    op_profile: "Op profile",
    hlo_stats: "XLA operations",
    framework_op_stats: "Framework operations",
    kernel_stats: "Kernels",
  },
  Waiting: {
    idle: "Idle time",
    syncs: "Blocking calls",
    "critical-path": "Critical path",
    collectives: "Collectives",
    dcn_collective_stats: "Collectives between slices",
    input_pipeline_analyzer: "Input pipeline",
    tf_data_bottleneck_analysis: "tf.data stages",
  },
  Efficiency: { shapes: "Shapes", roofline_model: "Roofline" },
  Memory: {
    allocations: "Allocations",
    memory: "DRAM and L1",
    memory_viewer: "Compiled heap",
    memory_profile: "Allocator log",
  },
  Program: {
    calls: "Calls",
    modules: "Modules",
    instructions: "Instructions",
    graph_viewer: "Graph",
  },
  Tables: { tables: "Tables" },
  More: {
    ranges: "Ranges",
    "range-map": "Range map",
    nvtx_gpu_proj_trace: "Ranges on the GPU",
    nvtx_gpu_proj_sum: "Range totals on the GPU",
    nvtx_pushpop_trace: "Ranges on the host",
    nvtx_sum: "Range totals on the host",
    nvtx_kern_sum: "Kernels by range",
    cuda_gpu_kern_sum: "Kernel totals",
    cuda_api_sum: "CUDA call totals",
    baseline: "Baseline for CI",
  },
};

const ENTRIES = Object.entries(GROUPS).flatMap(([group, titles]) =>
  Object.entries(titles).map(([report, title]) => ({ group, report, title })),
);

/** XProf's name for the timeline. */
export const TRACE_VIEWER = "trace_viewer";

const entryOf = (name: string): (typeof ENTRIES)[number] | undefined =>
  ENTRIES.find(({ report }) => report === (name === TRACE_VIEWER ? "events" : name));

export const isReport = (name: string): boolean => entryOf(name) !== undefined;

/** A report that is not listed goes by its name, at the end of the last group. */
export const titleOf = (name: string): string =>
  entryOf(name)?.title ?? sentence(name.replace(/[-_]/g, " "));
export const groupOf = (name: string): string => entryOf(name)?.group ?? "More";
export function positionOf(name: string): number {
  const entry = entryOf(name);
  return entry ? ENTRIES.indexOf(entry) : ENTRIES.length;
}
