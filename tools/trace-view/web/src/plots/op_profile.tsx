// The tree of op_profile as a flame graph: width is time, and colour the use of the hardware.

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { duration, readable } from "../data/format";
import { type Fields, numberIn, recordsOf } from "../data/records";
import type { Frame, Subject } from "../data/types";
import { When } from "../parts/messages";
import { useLoad } from "../state/load";
import { linkTo } from "../state/location";
import { useTheme } from "../state/screen";
import { Panel } from "./chart";
import { colourOf, tint } from "./colours";
import { Flame, Swatch } from "./flame";
import { type FlameNode, treeOf } from "./flame_tree";
import { useOpLink } from "./graph_links";
import { IdleSwitch, isIdle, useShowsIdle } from "./idle_switch";

const USES = { flops_utilization: "FLOPs", hbm_utilization: "HBM" };

const usesOf = (row: Fields): { name: string; share: number }[] =>
  Object.entries(USES)
    .map(([column, name]) => ({ name, share: numberIn(row[column]) }))
    .filter(({ share }) => share >= 0);

const describeUse = ({ row }: FlameNode): string =>
  usesOf(row)
    .map(({ name, share }) => `${name} ${readable(share, "fraction")}`)
    .join(", ");

const outermost = (node: FlameNode): FlameNode =>
  node.parent?.parent ? outermost(node.parent) : node;

export function OpProfile({ subject, frame }: { subject: Subject; frame: Frame }): VNode {
  const theme = useTheme();
  const showsIdle = useShowsIdle();
  const linkOf = useOpLink(subject);
  const loaded = useLoad(frame.frame, () => recordsOf(frame));
  const rows = loaded.value;
  const tree = useMemo(
    () => treeOf(rows?.filter((row) => showsIdle || !isIdle(row)) ?? [], "time_us", true),
    [rows, showsIdle],
  );

  const colourOfUse = (share: number): string =>
    tint(colourOf("device", theme), 0.12 + 0.88 * share);
  const colourOfOp = ({ row }: FlameNode): string =>
    isIdle(row) || usesOf(row).length === 0
      ? tint(colourOf("idle", theme), 0.4)
      : colourOfUse(Math.max(...usesOf(row).map(({ share }) => share)));
  const legend = rows?.some((row) => usesOf(row).length > 0) ? (
    <>
      <span>Use of FLOPs or HBM:</span>
      <Swatch colour={colourOfUse(0)}>0%</Swatch>
      <Swatch colour={colourOfUse(1)}>100%</Swatch>
    </>
  ) : (
    <span>The use of the hardware is not known.</span>
  );
  const graphLink = (node: FlameNode): VNode | undefined => {
    const program = frame.name === "by_program" ? outermost(node).name : undefined;
    const place = node.row.expression ? linkOf(program, node.name) : undefined;
    return place && <a href={linkTo(place)}>Open its graph</a>;
  };
  return (
    <Panel title="Op profile: width is time" tools={rows?.some(isIdle) && <IdleSwitch />}>
      <When loaded={loaded}>
        {() => (
          <Flame
            tree={tree}
            format={(us) => duration(us * 1e3)}
            colourOf={colourOfOp}
            describe={describeUse}
            legend={legend}
            toolsOf={graphLink}
          />
        )}
      </When>
    </Panel>
  );
}
