// Where a table's row leads.

import type { VNode } from "preact";
import { textIn } from "../data/records";
import type { Frame, Row, Subject } from "../data/types";
import { RowGraphLink } from "../plots/row_graph_link";
import { linkTo, type Place } from "../state/location";
import { cellOf } from "../table/cells";
import { toLongestEvent, toTime } from "../state/timeline_links";

/** The reports whose rows are stretches of time, or are named as events. */
const OF_EVENTS = [
  ...["summary", "operators", "tree", "steps", "idle", "syncs", "critical-path", "shapes"],
  ...["kernel_stats", "cuda_gpu_kern_sum", "cuda_api_sum"],
];

function placeInTimeline(frame: Frame, row: Row): [string, Place] | undefined {
  const text = (column: string): string => textIn(cellOf(frame, row, column));
  if (text("start_ns") && text("duration_ns"))
    return ["Show it in the timeline", toTime(text("start_ns"), text("duration_ns"))];
  const name = text(frame.leaf_column || frame.name_column);
  return name ? ["Show the longest in the timeline", toLongestEvent(name)] : undefined;
}

export function linksOfRow(subject: Subject, frame: Frame, row: Row): VNode | undefined {
  if (!("report" in subject) || !OF_EVENTS.includes(subject.report)) {
    const fields = Object.fromEntries(frame.columns.map(({ name }, i) => [name, row[i + 1]]));
    return <RowGraphLink subject={subject} row={fields} />;
  }
  const [label, place] = placeInTimeline(frame, row) ?? [];
  return place && <a href={linkTo(place)}>{label} →</a>;
}
