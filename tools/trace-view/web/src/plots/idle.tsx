// The device's idle time by cause, and what the host was doing then.

import type { VNode } from "preact";
import { readable } from "../data/format";
import { type Fields, numberIn, recordsOf, textIn } from "../data/records";
import type { Frame } from "../data/types";
import { When } from "../parts/messages";
import { useLoad } from "../state/load";
import { toLongestGap } from "../state/timeline_links";
import { type Bar, Bars, MOST_BARS } from "./bars";
import { Panel } from "./chart";

const EXPLANATIONS = new Map([
  ["input", "the data loader"],
  ["launch", "gaps under 1 ms"],
  ["sync", "after a blocking call"],
  ["host", "other work of the host"],
  ["unknown", "not in the trace"],
]);

function causeBars(rows: Fields[]): Bar[] {
  const sum = (some: Fields[]): number =>
    some.reduce((total, row) => total + numberIn(row.idle_ns), 0);
  return [...new Set(rows.map((row) => textIn(row.cause)))]
    .map((cause) => {
      const value = sum(rows.filter((row) => row.cause === cause));
      const note = [readable(value / sum(rows), "fraction"), EXPLANATIONS.get(cause)];
      return {
        label: cause,
        note: note.filter(Boolean).join(", "),
        value,
        meaning: cause,
        place: toLongestGap(cause),
      };
    })
    .sort((left, right) => right.value - left.value);
}

const nameBar = (row: Fields): Bar => ({
  label: textIn(row.name),
  place: toLongestGap(textIn(row.cause), textIn(row.name)),
  note: textIn(row.cause),
  value: numberIn(row.idle_ns),
  meaning: textIn(row.cause),
});

export function IdlePlots({ frame }: { frame: Frame }): VNode {
  const loaded = useLoad(frame.frame, () => recordsOf(frame));
  return (
    <When loaded={loaded}>
      {(rows) => (
        <>
          <Panel title="Idle time by cause">
            <Bars bars={causeBars(rows)} unit="ns" />
          </Panel>
          <Panel title="What the device waited for">
            <Bars bars={rows.slice(0, MOST_BARS).map(nameBar)} unit="ns" />
          </Panel>
        </>
      )}
    </When>
  );
}
