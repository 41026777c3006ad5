// A run's findings, each with links to its evidence.

import type { VNode } from "preact";
import { readable } from "../data/format";
import { type Fields, recordsOf, textIn } from "../data/records";
import { titleOf } from "../data/titles";
import type { Frame } from "../data/types";
import { When } from "../parts/messages";
import { usePageWords } from "../parts/page_words";
import { colourOf } from "../plots/colours";
import { useLoad } from "../state/load";
import { linkTo, optionKey, type Place } from "../state/location";
import { useTheme } from "../state/screen";
import { FILTER } from "../table/view";
import { toLongestEvent, toLongestGap } from "../state/timeline_links";

/** The flags of a finding's command that are no options of its report. */
const PAGE_KEYS: Record<string, string> = { report: "report", table: "table", sort: "sort" };
const UNUSED_FLAGS = ["db", "top"];

function wordsOfShell(command: string): string[] {
  const words = command.match(/(?:'[^']*'|\\.|[^\s'\\])+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|\\(.)/g, "$1$2"));
}

/** The page that shows what the command prints. Its first words are the tool and the run. */
function placeOfCommand(command: string): Place {
  const words = wordsOfShell(command).slice(2);
  const place: Place = {};
  while (words.length > 0) {
    const [, name = "", attached] = /^--([^=]+)(?:=([^]*))?$/.exec(words.shift() ?? "") ?? [];
    const value = attached ?? words.shift();
    if (!UNUSED_FLAGS.includes(name)) place[PAGE_KEYS[name] ?? optionKey(name)] = value;
  }
  return place;
}

function evidenceOf(finding: Fields): [string, Place][] {
  const [cause, name] = [textIn(finding.cause), textIn(finding.name)];
  const details = placeOfCommand(textIn(finding.command));
  const ofDetails: [string, Place] = [titleOf(details.report ?? ""), details];
  const isOfGaps = details.report === "idle" || details.report === "syncs";
  if (finding.row) return [["Its row in Shapes", { ...details, row: textIn(finding.row) }]];
  if (isOfGaps) {
    const gap = toLongestGap(cause === "recording" ? "unknown" : cause);
    return [["The longest gap in the timeline", gap], ofDetails];
  }
  if (cause === "communication" || cause === "copy")
    return [["The longest one in the timeline", toLongestEvent(name)], ofDetails];
  if (cause === "memory" && details.table === "steps") {
    const atPeak = { ...details, table: "", [`${FILTER}name`]: name, row: "1" };
    return [
      ["What it holds at the peak", atPeak],
      ["The growth by step", details],
    ];
  }
  return [cause === "memory" ? ["What was held then", { ...details, row: "1" }] : ofDetails];
}

function FindingCard({ run, finding }: { run: string; finding: Fields }): VNode {
  const inPageWords = usePageWords();
  const cause = textIn(finding.cause);
  const { lost_ns: lostNs = null, percent = null } = finding;
  return (
    <li class="card" style={{ "--colour": colourOf(cause, useTheme()) }}>
      <div class="row">
        <span class="cause">{cause}</span>
        <h2 class="grow">{readable(textIn(finding.name), "symbol")}</h2>
        {lostNs !== null && (
          <strong class="loss">
            {readable(lostNs, "ns")} · {readable(percent, "percent")}
          </strong>
        )}
      </div>
      <p>{inPageWords(textIn(finding.evidence))}</p>
      <p class="muted">{inPageWords(textIn(finding.advice))}</p>
      <p class="row links">
        {evidenceOf(finding).map(([label, place]) => (
          <a href={linkTo({ run, ...place })}>{label} →</a>
        ))}
      </p>
    </li>
  );
}

export function Findings({ run, table }: { run: string; table: Frame }): VNode {
  const loaded = useLoad(table.frame, () => recordsOf(table));
  return (
    <When loaded={loaded}>
      {(findings) => (
        <ol class="findings" aria-label="Findings">
          {findings.map((finding) => (
            <FindingCard run={run} finding={finding} />
          ))}
        </ol>
      )}
    </When>
  );
}
