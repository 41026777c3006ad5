// Time by step or by device, in its parts, and what to do about it.

import type { VNode } from "preact";
import { duration, sentence, words } from "../data/format";
import {
  distinctValues,
  type Fields,
  figureOf,
  numberIn,
  recordsOf,
  tableOf,
  textIn,
} from "../data/records";
import { ask } from "../data/server";
import type { Frame, Report, Subject } from "../data/types";
import { When } from "../parts/messages";
import { usePageWords } from "../parts/page_words";
import { useLoad } from "../state/load";
import type { Theme } from "../state/screen";
import { Chart, Panel, type Plot } from "./chart";
import { colourOf } from "./colours";
import { placesOf, shortened } from "./labels";

interface Props {
  title: string;
  frame: Frame;
  /** What a bar is: "Step". */
  noun: string;
  /** The columns that together tell the bars apart. */
  keys: string[];
  parts: string[];
  isStacked?: boolean;
  /** The `source` of each straggler. */
  stragglers?: string[];
}

/** The first pattern that a column's name holds gives its meaning. */
const MEANINGS = Object.entries({
  idle: /idle/i,
  communication: /comm|collectives/i,
  copy: /copy|deviceToDevice|transfer/i,
  input: /infeed/i,
  output: /outfeed/i,
  launch: /launch/i,
  compile: /compile/i,
  host: /host/i,
  compute: /compute/i,
  device: /device/i,
});

const meaningOf = (part: string): string =>
  MEANINGS.find(([, pattern]) => pattern.test(part))?.[0] ?? "";

function plotOf(rows: Fields[], props: Props, theme: Theme): Plot {
  const { noun, keys, parts, isStacked, stragglers = [] } = props;
  const nanoseconds = (row: Fields, part: string): number =>
    numberIn(row[part]) * (part.endsWith("Ms") ? 1e6 : 1);
  const nameOf = (part: string): string => words(part).replace(/ time$/, "");
  const used = parts.filter((part) => rows.some((row) => nanoseconds(row, part) > 0));
  const places = placesOf(rows, keys);
  const isStraggler = (row: Fields): boolean => stragglers.includes(textIn(row.source));
  const marks = {
    silent: true,
    symbol: "none",
    lineStyle: { color: theme.text, type: "dashed" },
    label: { formatter: "straggler", color: theme.text, fontWeight: "bold" },
    data: rows.flatMap((row, index) => (isStraggler(row) ? [{ xAxis: index }] : [])),
  };
  return {
    x: { name: noun, format: String, more: { type: "category", data: shortened(places, 24) } },
    y: { name: "Time", format: duration },
    hasLegend: true,
    series: used.map((part, i) => ({
      type: "bar",
      name: nameOf(part),
      color: colourOf(meaningOf(part), theme),
      // A second part of one meaning, such as a sparse core's computing, is paler.
      itemStyle: { opacity: used.map(meaningOf).indexOf(meaningOf(part)) < i ? 0.55 : 1 },
      stack: isStacked ? "all" : undefined,
      barMaxWidth: 56,
      markLine: i === 0 ? marks : undefined,
      data: rows.map((row) => nanoseconds(row, part)),
    })),
    describe: (index) => {
      const row = rows[index] ?? {};
      const timeOf = (part: string): string =>
        Number.isNaN(nanoseconds(row, part)) ? "unknown" : duration(nanoseconds(row, part));
      return [
        `${places[index]}${isStraggler(row) ? ", a straggler" : ""}`,
        ...used.map((part) => `${nameOf(part)}: ${timeOf(part)}`),
      ];
    },
  };
}

export function Breakdown(props: Props): VNode | null {
  const MOST_BARS = 2000;
  const loaded = useLoad([props.frame.frame, props.stragglers], () =>
    recordsOf(props.frame, MOST_BARS),
  );
  if (props.frame.size === 0) return null;
  return (
    <Panel title={props.title + (props.frame.size > MOST_BARS ? `, the first ${MOST_BARS}` : "")}>
      <When loaded={loaded}>
        {(rows) => <Chart data={rows} plot={(theme) => plotOf(rows, props, theme)} />}
      </When>
    </Panel>
  );
}

/** Only the report `ranks` says who straggles, and only among several files. */
async function stragglersOf(subject: Subject, frame: Frame): Promise<string[]> {
  if (!("report" in subject) || (await distinctValues(frame, "source")).length < 2) return [];
  const [ranks] = (await ask("open", { subject: { ...subject, report: "ranks" } })).tables;
  return (ranks ? await recordsOf(ranks) : [])
    .filter((rank) => rank.status === "straggler")
    .map((rank) => textIn(rank.source));
}

export function DeviceTime(props: { subject: Subject; frame: Frame; noun: string }): VNode {
  const { subject, frame, noun } = props;
  const { value: stragglers, error } = useLoad(frame.frame, () => stragglersOf(subject, frame));
  return (
    <Breakdown
      title={`Where each ${noun.toLowerCase()}'s time goes`}
      frame={frame}
      noun={noun}
      keys={noun === "Rank" ? ["source"] : ["source", "device"]}
      parts={["compute_ns", "exposed_comm_ns", "exposed_copy_ns", "idle_ns"]}
      isStacked
      stragglers={stragglers?.length && !error ? stragglers : undefined}
    />
  );
}

export function Recommendations({ report }: { report: Report }): VNode {
  const table = tableOf(report, "recommendations");
  const loaded = useLoad(table?.frame, async () => (table ? recordsOf(table) : []));
  const inPageWords = usePageWords();
  const nextStep = textIn(figureOf(report, "summary_nextstep"));
  const list = (tips: Fields[]): VNode[] => {
    const topics = [...new Set(tips.map((tip) => textIn(tip.description)))];
    return topics.map((topic) => (
      <>
        {topic && <h4>{sentence(topic)}</h4>}
        <ul>
          {tips
            .filter((tip) => textIn(tip.description) === topic)
            .map((tip) => (
              <li>{inPageWords(textIn(tip.link))}</li>
            ))}
        </ul>
      </>
    ));
  };
  return (
    <Panel title="Recommendations">
      <div class="advice" tabIndex={0}>
        {nextStep && (
          <p>
            <strong>{inPageWords(nextStep)}</strong>
          </p>
        )}
        <When loaded={loaded}>{(tips) => list(tips.filter((tip) => tip.tip_type !== "faq"))}</When>
      </div>
    </Panel>
  );
}
