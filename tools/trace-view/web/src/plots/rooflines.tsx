// The rooflines of the reports `roofline_model` and `shapes`.

import type { VNode } from "preact";
import { type Fields, figureOf, numberIn, recordsOf, textIn } from "../data/records";
import { isExport } from "../data/server";
import type { Frame, Report, Subject } from "../data/types";
import { useLoad } from "../state/load";
import { go } from "../state/location";
import { useOpLink } from "./graph_links";
import { isIdle } from "./idle_switch";
import { type Roof, Roofline, type Work } from "./roofline";

const NO_LIMITS = "The device's limits are not known.";

const limit = (rate: number): number => (rate > 0 ? rate : Infinity);

interface Op extends Work {
  program: string;
}

function opsOf(rows: Fields[], report: Report): Op[] {
  const roof: Roof = {
    flopsPerS: limit(numberIn(figureOf(report, "peak_flop_rate")) * 1e9),
    bytesPerS: limit(numberIn(figureOf(report, "peak_hbm_bw")) * 2 ** 30),
  };
  // The first row is the sum of the others, which may all come again without infeed and outfeed.
  const [whole, ...ops] = rows;
  return ops
    .filter((op) => op.include_infeed_outfeed === whole?.include_infeed_outfeed && !isIdle(op))
    .map((op) => ({
      name: textIn(op.operation),
      group: textIn(op.category),
      timeNs: numberIn(op.total_self_time) * 1e3,
      flopsPerS: numberIn(op.measured_flop_rate) * 1e9,
      flopsPerByte: numberIn(op.operational_intensity),
      roof,
      more: [`bound by ${op.bound_by}`, textIn(op.source_info)],
      program: textIn(op.hlo_module_id),
    }));
}

export function OpRoofline(props: { subject: Subject; report: Report; frame: Frame }): VNode {
  const { subject, report, frame } = props;
  const loaded = useLoad(frame.frame, async () => opsOf(await recordsOf(frame), report));
  const linkOf = useOpLink(subject);
  return (
    <Roofline
      loaded={loaded}
      withoutDots="The profile has no FLOP counts, so there is no roofline. Those of XLA programs have them."
      withoutRoof={NO_LIMITS}
      actionOf={(op) => {
        const place = linkOf((op as Op).program, op.name);
        return place && (() => go(place));
      }}
    />
  );
}

/** A row states its shares of its device's peaks, and so those peaks. */
function workOfShapes(row: Fields): Work {
  const flopsPerS = numberIn(row.tflops_per_s) * 1e12;
  const peak = (rate: number, percent: number): number =>
    limit(Number(((100 * rate) / percent).toPrecision(9)));
  return {
    name: textIn(row.operator),
    group: textIn(row.kind),
    timeNs: numberIn(row.device_ns) || 0,
    flopsPerS,
    flopsPerByte: Number(row.flops ?? NaN) / Number(row.bytes ?? NaN),
    roof: {
      flopsPerS: peak(flopsPerS, numberIn(row.percent_of_peak)),
      bytesPerS: peak(numberIn(row.gb_per_s) * 1e9, numberIn(row.percent_of_bandwidth)),
    },
    more: [textIn(row.shapes), textIn(row.types)],
  };
}

export function ShapesRoofline({ frame }: { frame: Frame }): VNode {
  const loaded = useLoad(frame.frame, async () => (await recordsOf(frame)).map(workOfShapes));
  return (
    <Roofline
      loaded={loaded}
      withoutDots="No row has both FLOPs and bytes, so there is no roofline."
      withoutRoof={isExport ? NO_LIMITS : `${NO_LIMITS} Enter its peaks above to draw them.`}
    />
  );
}
