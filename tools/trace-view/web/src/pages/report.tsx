// Any report: its finding, its figures, its pictures and its tables.

import type { VNode } from "preact";
import { exported } from "../data/exported";
import { isText, readable, sentence, whole, words } from "../data/format";
import { figureOf, textIn } from "../data/records";
import { ask, download } from "../data/server";
import type { Figure, Report, Subject } from "../data/types";
import { Tabs } from "../parts/controls";
import { GOOGLE_SHEETS, type Offer } from "../parts/export_menu";
import { Diagnostics, Empty, Failure, When } from "../parts/messages";
import { usePageWords } from "../parts/page_words";
import { Pictures } from "../plots/pictures";
import { type Loaded, useAction, useLoad } from "../state/load";
import { go, usePlace } from "../state/location";
import { Table } from "../table/table";
import { withoutView } from "../table/view";
import { eventIn, selectEvent } from "../timeline/place";
import { EventTimeline, outlineOf } from "../timeline/timeline";
import { Findings } from "./findings";
import { linksOfRow } from "./row_links";

const VERDICT_TONES: Record<string, string> = {
  regressed: "bad",
  different: "bad",
  improved: "good",
  same: "good",
  inconclusive: "warn",
};
const DOCUMENT_NAMES: Record<string, string> = {
  xprof: "XProf's JSON",
  chrome: "a Chrome trace, for Perfetto",
  dot: "DOT",
  xlsx: "an Excel workbook",
  json: "JSON",
  markdown: "Markdown",
};

const hasTimeline = (subject: Subject): boolean =>
  "report" in subject && subject.report === "events";

const PAINT_MS = 100;
const afterPaint = (): Promise<unknown> => new Promise((resolve) => setTimeout(resolve, PAINT_MS));

/** Of a long table, the first rows show while the rest is read. */
export function useReport(subject: Subject): Loaded<Report> {
  return useLoad(subject, async (show) => {
    // The timeline is quicker to read than its table, so it gets the processor first.
    if (hasTimeline(subject)) await outlineOf(subject).then(afterPaint);
    const first = await ask("open", { subject, accepts_part: true });
    if (first.is_whole) return first;
    show(first);
    return ask("open", { subject });
  });
}

export function reportOffers(
  subject: Subject,
  report: Report | undefined,
  fileName: string,
): Offer[] {
  if (!report) return [];
  const formats =
    report.tables.length === 0
      ? report.documents.slice(0, 1)
      : ["xlsx", "json", "markdown", ...report.documents];
  if (report.name === "events") formats.push("chrome");
  const offer = (label: string, format: string, group = false): Offer => ({
    label,
    fileName,
    request: { format, subject, group },
  });
  const offers = formats.map((format) =>
    offer(`This report as ${DOCUMENT_NAMES[format] ?? format}`, format),
  );
  if (report.tables.length > 0) offers.push(offer("This report to Google Sheets…", GOOGLE_SHEETS));
  if (report.name === "calls") {
    offers.push(offer("A workbook with a sheet for each operation", "xlsx", true));
    offers.push(offer("To Google Sheets, a tab for each operation…", GOOGLE_SHEETS, true));
  }
  return offers;
}

export function Finding({ report }: { report: Report }): VNode {
  const inPageWords = usePageWords();
  const verdict = textIn(figureOf(report, "verdict"));
  const headline = verdict ? report.headline.replace(`${verdict}: `, "") : report.headline;
  return (
    <div class="finding">
      {headline && (
        <p class="headline">
          {verdict && <span class={`badge ${VERDICT_TONES[verdict]}`}>{verdict}</span>}{" "}
          {inPageWords(headline)}
        </p>
      )}
      {report.details.length > 0 && (
        <ul>
          {report.details.map((line) => (
            <li>{inPageWords(line)}</li>
          ))}
        </ul>
      )}
      <Diagnostics all={report.diagnostics} />
    </div>
  );
}

function FigureList({ figures }: { figures: Figure[] }): VNode {
  return (
    <dl class="figures">
      {figures.map(({ key, unit, value }) => (
        <div title={`${key} = ${value}`}>
          <dt>{sentence(words(key))}</dt>
          <dd>
            {unit === "number" && Number.isInteger(value)
              ? whole(Number(value))
              : readable(value, unit)}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** The first measurements are in sight, unless the report has told them in words. */
function Figures({ report }: { report: Report }): VNode {
  const all = report.summary.filter(({ key, value }) => value !== null && key !== "explanation");
  const measured = all.filter(
    ({ unit, value }) => !isText(unit) && unit !== "number" && value !== 0,
  );
  const first = report.details.length > 0 || measured.length < 3 ? [] : measured.slice(0, 6);
  return (
    <>
      {first.length > 0 && <FigureList figures={first} />}
      {all.length > Math.max(1, first.length) && (
        <details class="more">
          <summary>All {all.length} figures</summary>
          <FigureList figures={all} />
        </details>
      )}
    </>
  );
}

function DocumentOnly({
  subject,
  report,
  fileName,
}: {
  subject: Subject;
  report: Report;
  fileName: string;
}): VNode {
  const action = useAction();
  const [offer] = reportOffers(subject, report, fileName);
  return (
    <Empty title="This report is a file for another program">
      {offer && (
        <button
          class="primary"
          disabled={action.isBusy}
          onClick={() => action.run(() => download(fileName, offer.request))}
        >
          Download it
        </button>
      )}
      <Failure error={action.error} />
    </Empty>
  );
}

/** An exported page has no controls, so it says which options its report was made with. */
function ExportedOptions({ subject }: { subject: Subject }): VNode | null {
  const options = Object.entries(exported?.optionsOf(subject) ?? {});
  if (options.length === 0) return null;
  return (
    <p class="muted">
      With <code>{options.map(([name, value]) => `--${name} ${value}`).join(" ")}</code>
    </p>
  );
}

export function ReportView({
  subject,
  loaded,
  fileName,
}: {
  subject: Subject;
  loaded: Loaded<Report>;
  fileName: string;
}): VNode {
  const place = usePlace();
  const inPageWords = usePageWords();
  const body = (report: Report): VNode => {
    const table =
      report.tables.find(({ name }) => name === place.table) ??
      report.tables.find(({ size }) => size > 0) ??
      report.tables[0];
    const choices = report.tables
      .filter((other) => other.size > 0 || other === report.tables[0])
      .map(({ name }) => ({ value: name }));
    return (
      <div class="report" aria-busy={loaded.isLoading}>
        <ExportedOptions subject={subject} />
        <Finding report={report} />
        <div class="folds">
          <Figures report={report} />
        </div>
        <Pictures subject={subject} report={report} shown={table} />
        {table && report.name === "findings" && "report" in subject && (
          <Findings run={subject.run} table={table} />
        )}
        {table && report.name !== "findings" && (
          <Table
            key={table.name}
            subject={subject}
            table={table}
            fileName={fileName}
            isPart={!report.is_whole}
            linked={
              hasTimeline(subject) ? { position: eventIn(place), select: selectEvent } : undefined
            }
            linksOf={(frame, row) => linksOfRow(subject, frame, row)}
          >
            {choices.length > 1 && (
              <Tabs
                label="Tables"
                look="switch"
                choices={choices}
                chosen={table.name}
                onChoose={(name) => go({ ...withoutView(place), table: name })}
              />
            )}
          </Table>
        )}
        {!table && !report.graph && (
          <DocumentOnly subject={subject} report={report} fileName={fileName} />
        )}
      </div>
    );
  };
  const events = loaded.isLoading ? undefined : loaded.value?.tables[0];
  if (!loaded.error) {
    return (
      <>
        {hasTimeline(subject) && (
          <EventTimeline key={JSON.stringify(subject)} subject={subject} table={events} />
        )}
        <When loaded={loaded}>{body}</When>
      </>
    );
  }
  return (
    <Empty title="There is nothing to show">
      <p role="alert">{inPageWords(loaded.error)}</p>
    </Empty>
  );
}
