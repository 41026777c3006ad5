// Memory over time, beside what is alive at its peak.

import type { VNode } from "preact";
import { duration } from "../data/format";
import {
  distinctValues,
  type Fields,
  figureOf,
  largest,
  numberIn,
  tableOf,
  textIn,
  whereEqual,
} from "../data/records";
import type { Frame, Report, Subject } from "../data/types";
import { Select } from "../parts/controls";
import { When } from "../parts/messages";
import { useLoad } from "../state/load";
import { adjust, type Place, usePlace } from "../state/location";
import { Bars, MOST_BARS } from "./bars";
import { Chart, Panel } from "./chart";
import { graphPlace } from "./graph_links";
import { type Curves, curvesPlot, loadPoints, ThinningNote } from "./memory_curves";

/** How one kind of memory is read from the tables `timeline` and `buffers`. */
interface Space {
  name: string;
  /** The first one has the peak. */
  curves: string[];
  size: string;
  /** The value of the column `space` of its buffers. */
  buffersOf?: string;
}

interface Reading {
  x: Curves["x"];
  spaces: Space[];
  /** The column that tells recordings or allocators apart, and the summary's key of the fullest. */
  parts?: { column: string; fullest: string };
  eventOf: (point: Fields) => string;
  /** The columns that may say more of a buffer than its name. */
  note: string;
}

const READINGS: Record<string, Reading> = {
  memory_viewer: {
    x: { column: "position", name: "Program order (allocations and frees)" },
    spaces: [{ name: "Heap", curves: ["heap_bytes", "unpadded_bytes"], size: "size_bytes" }],
    eventOf: (point) =>
      point.name ? `next: ${point.next_event} ${point.name} ${textIn(point.source)}` : "",
    note: "source",
  },
  memory: {
    x: { column: "step", name: "Allocations and frees, in order" },
    spaces: [
      {
        name: "L1 per core",
        curves: ["total_per_core", "l1_buffers_per_core", "cb_per_core"],
        size: "bytes_per_core",
        buffersOf: "L1",
      },
      { name: "DRAM", curves: ["dram_bytes"], size: "size_bytes", buffersOf: "DRAM" },
    ],
    parts: { column: "source", fullest: "peak_total_source" },
    eventOf: (point) => `${point.event} in ${textIn(point.operation)}`,
    note: "kind",
  },
  memory_profile: {
    x: { column: "time_ms", name: "Time", format: duration, unit: 1e6 },
    spaces: [{ name: "Memory in use", curves: ["used_bytes"], size: "size_bytes" }],
    parts: { column: "allocator", fullest: "allocator" },
    eventOf: (point) => `${point.event} ${textIn(point.op)}`,
    note: "shape",
  },
};

async function loadMemory(timeline: Frame, buffers: Frame, reading: Reading, wanted: string) {
  const column = reading.parts?.column;
  const parts = column ? (await distinctValues(timeline, column)).map(textIn) : [];
  const part = parts.includes(wanted) ? wanted : parts[0];
  const ofPart = async (frame: Frame): Promise<Frame> =>
    column && part ? whereEqual(frame, column, part) : frame;
  const events = await ofPart(timeline);
  const points = await loadPoints(events);
  const alive = await ofPart(buffers);
  const used = reading.spaces.filter(({ curves: [main = ""] }) =>
    points.some((point) => numberIn(point[main]) > 0),
  );
  const spaces = used.map(async (space) => {
    const rows = await largest(
      space.buffersOf ? await whereEqual(alive, "space", space.buffersOf) : alive,
      space.size,
      MOST_BARS,
    );
    const bars = rows.map((row) => ({
      label: textIn(row[buffers.name_column]),
      meaning: "memory",
      // Only a buffer that an XLA instruction makes has an opcode of its own.
      buffer: row.opcode && row.name ? textIn(row.name) : "",
      note: textIn(row[reading.note]),
      value: numberIn(row[space.size]),
    }));
    return { space, bars: bars.filter(({ value }) => value > 0) };
  });
  return { parts, part, events, points, spaces: await Promise.all(spaces) };
}

export function MemoryPlots({ subject, report }: { subject: Subject; report: Report }): VNode {
  const reading = READINGS[report.name];
  const [timeline, buffers] = [tableOf(report, "timeline"), tableOf(report, "buffers")];
  const wanted = usePlace().part ?? textIn(figureOf(report, reading?.parts?.fullest ?? ""));
  const loaded = useLoad([timeline?.frame, wanted], async () =>
    reading && timeline && buffers ? loadMemory(timeline, buffers, reading, wanted) : null,
  );
  const chooser = (parts: string[], part?: string): VNode | false =>
    parts.length > 1 && (
      <Select
        label={reading?.parts?.column ?? ""}
        choices={parts.map((value) => ({ value }))}
        chosen={part}
        onChoose={(value) => adjust({ part: value })}
      />
    );
  const placeOf = (buffer: string): Place | undefined =>
    buffer ? graphPlace(subject, report.module, buffer) : undefined;
  return (
    <When loaded={loaded}>
      {(memory) =>
        reading &&
        memory?.spaces.map(({ space, bars }, index) => (
          <>
            <Panel
              title={`${space.name} over time`}
              tools={index === 0 && chooser(memory.parts, memory.part)}
            >
              <Chart
                data={memory}
                plot={(theme) =>
                  curvesPlot(
                    memory.points,
                    { ...reading, name: space.name, columns: space.curves },
                    theme,
                  )
                }
              />
              <ThinningNote frame={memory.events} shown={memory.points.length} />
            </Panel>
            <Panel title={`${space.name}: the largest at the peak`}>
              <Bars
                bars={bars.map((bar) => ({ ...bar, place: placeOf(bar.buffer) }))}
                unit="bytes"
              />
            </Panel>
          </>
        ))
      }
    </When>
  );
}
