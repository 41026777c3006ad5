// Stands in for the server in a page that `--export` has written.

import { ExportedTimeline } from "./exported_timeline";
import { LocalFrames } from "./local_frames";
import type { Frame, Options, Report, Routes, Row, Subject, Workspace } from "./types";
import type { Linked, Timeline } from "./timeline_types";

type WholeFrame = Frame & {
  rows: Row[];
  timeline?: Timeline;
  linked?: Linked[];
  longest_gaps?: Record<string, number>;
};

interface Data {
  workspace: Workspace;
  answers: { route: string; request: object; answer: { error?: string } }[];
  workers: Record<string, string>;
}

type Answerers = { [Route in keyof Routes]?: (request: Routes[Route][0]) => Routes[Route][1] };

function keyOf(route: string, request: object): string {
  const members = Object.entries(request).filter(([name]) => name !== "options");
  return route + JSON.stringify(members.sort(([left], [right]) => left.localeCompare(right)));
}

class Exported {
  private readonly frames = new LocalFrames();
  private readonly timelines = new Map<string, ExportedTimeline>();
  private readonly saved = new Map<string, { error?: string }>();
  private readonly workerUrls = new Map<string, string>();

  private readonly answerers: Answerers = {
    workspace: () => this.data.workspace,
    reports: (request) => this.find("reports", request),
    modes: (request) => this.find("modes", request),
    open: ({ subject }) => this.find("open", subject),
    rows: ({ frame, offset, count }) => this.frames.rows(frame).slice(offset, offset + count),
    values: (request) => this.frames.values(request),
    derive: (request) => this.frames.derive(request.frame, request),
    timeline: (request) => this.timelineOf(request.subject).draw(request),
    event: ({ subject, event }) => this.timelineOf(subject).describe(event),
    "find-event": (request) => this.timelineOf(request.subject).find(request),
    "find-row": ({ frame, position }) => {
      const offset = this.frames.rows(frame).findIndex(([own]) => own === position);
      return offset < 0 ? {} : { offset };
    },
    trees: ({ texts }) => texts.map(() => null),
    parsers: () => [],
  };

  constructor(private readonly data: Data) {
    for (const { route, request, answer } of data.answers) {
      this.saved.set(keyOf(route, request), answer);
      if (route === "open" && !answer.error) this.adopt(request, answer as Report);
    }
  }

  /** The requests for which the page has this route's answer. */
  requestsOf(route: string): Record<string, unknown>[] {
    return this.data.answers
      .filter((saved) => saved.route === route)
      .map((saved) => ({ ...saved.request }));
  }

  optionsOf(subject: Subject): Options | undefined {
    const saved = this.requestsOf("open").find(
      (request) => keyOf("open", request) === keyOf("open", subject),
    );
    return saved?.options as Options | undefined;
  }

  answer<Route extends keyof Routes>(route: Route, request: Routes[Route][0]): Routes[Route][1] {
    return this.answerers[route]?.(request) ?? this.missing();
  }

  workerUrl(name: string): string {
    const url =
      this.workerUrls.get(name) ??
      URL.createObjectURL(new Blob([this.data.workers[name] ?? ""], { type: "text/javascript" }));
    this.workerUrls.set(name, url);
    return url;
  }

  private adopt(subject: object, report: Report): void {
    report.tables = (report.tables as WholeFrame[]).map(
      ({ rows, timeline, linked, longest_gaps: gaps = {}, ...layout }) => {
        if (timeline && linked)
          this.timelines.set(keyOf("open", subject), new ExportedTimeline(timeline, linked, gaps));
        return this.frames.add(layout, rows);
      },
    );
  }

  private timelineOf(subject: Subject): ExportedTimeline {
    return this.timelines.get(keyOf("open", subject)) ?? this.missing();
  }

  private find<Answer>(route: string, request: object): Answer {
    const answer = this.saved.get(keyOf(route, request)) ?? this.missing();
    if (answer.error) throw new Error(answer.error);
    return answer as Answer;
  }

  private missing(): never {
    throw new Error("This exported page does not hold that. trace-view shows it from the files.");
  }
}

const text = document.getElementById("answers")?.textContent;

export const exported = text ? new Exported(JSON.parse(text) as Data) : undefined;
