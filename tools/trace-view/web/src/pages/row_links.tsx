// Where a table's row leads.

import type { VNode } from "preact";
import { textIn } from "../data/records";
import type { Frame, Row, Subject } from "../data/types";
import { RowGraphLink } from "../plots/row_graph_link";
import { linkTo, type Place } from "../state/location";
import { cellOf } from "../table/cells";
import { toLongestEvent, toLongestGap, toSearch, toTime } from "../state/timeline_links";

/** In these reports, a row stands for all events of its name. */
const BY_NAME = ["summary", "operators", "kernel_stats", "cuda_gpu_kern_sum", "cuda_api_sum"];
/** In these, it stands only for some of them. */
const BY_MORE_THAN_NAME = ["tree", "syncs", "shapes"];
const BY_TIME = ["steps", "idle", "critical-path"];

function placeInTimeline(report: string, frame: Frame, row: Row): [string, Place] | undefined {
  const text = (column: string): string => textIn(cellOf(frame, row, column));
  if (BY_TIME.includes(report) && text("start_ns") && text("duration_ns"))
    return ["Show it in the timeline", toTime(text("start_ns"), text("duration_ns"))];
  const name = text(frame.leaf_column || frame.name_column);
  if (!name) return undefined;
  if (report === "idle")
    return ["Show its longest gap in the timeline", toLongestGap(text("cause"), name)];
  if (BY_NAME.includes(report)) return ["Show the longest in the timeline", toLongestEvent(name)];
  return BY_MORE_THAN_NAME.includes(report)
    ? ["Mark all events of this name in the timeline", toSearch(name)]
    : undefined;
}

export function linksOfRow(subject: Subject, frame: Frame, row: Row): VNode {
  const [label, place] = ("report" in subject && placeInTimeline(subject.report, frame, row)) || [];
  if (place) return <a href={linkTo(place)}>{label} →</a>;
  const fields = Object.fromEntries(frame.columns.map(({ name }, i) => [name, row[i + 1]]));
  return <RowGraphLink subject={subject} row={fields} />;
}
