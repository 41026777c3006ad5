// The link from a table's row to its instruction in the graph.

import type { VNode } from "preact";
import { type Fields, textIn } from "../data/records";
import type { Subject } from "../data/types";
import { linkTo, type Place } from "../state/location";
import { graphPlace, type OpLink, useOpLink } from "./graph_links";

type Finder = (row: Fields, subject: Subject, linkOf: OpLink) => Place | undefined;

/** By the report's name. Of a module's memory, only a buffer has an opcode or an event. */
const FINDERS: Record<string, Finder> = {
  hlo_stats: (row, _, linkOf) => linkOf(textIn(row.program_id), textIn(row.hlo_op_name)),
  roofline_model: (row, _, linkOf) => linkOf(textIn(row.hlo_module_id), textIn(row.operation)),
  op_profile: (row, _, linkOf) =>
    row.expression ? linkOf(undefined, textIn(row.name)) : undefined,
  instructions: (row, subject) => graphPlace(subject, textIn(row.module), textIn(row.name)),
  memory_viewer: (row, subject) =>
    row.name && (row.opcode ?? row.next_event)
      ? graphPlace(subject, subject.options?.module ?? "", textIn(row.name))
      : undefined,
};

interface Props {
  subject: Subject;
  row: Fields;
}

function Link({ subject, row, find }: Props & { find: Finder }): VNode | null {
  const place = find(row, subject, useOpLink(subject));
  return place ? <a href={linkTo(place)}>Open its graph</a> : null;
}

export function RowGraphLink({ subject, row }: Props): VNode | null {
  const find = "report" in subject ? FINDERS[subject.report] : undefined;
  return find ? <Link subject={subject} row={row} find={find} /> : null;
}
