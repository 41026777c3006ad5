import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { runQuery } from "../data/server";
import type { Report } from "../data/types";
import { Editor } from "../parts/editor";
import { Empty } from "../parts/messages";
import { keep, useDraft } from "../state/kept";
import { useLoad } from "../state/load";
import { go, usePlace } from "../state/location";
import { ReportView } from "./report";

const EXAMPLES = {
  "The runs": "SELECT id, name, format, created, events FROM runs ORDER BY created DESC",
  "The most time on the device":
    "SELECT run, name, count, total_ns, p50_ns\nFROM summaries WHERE side = 'device'\nORDER BY total_ns DESC LIMIT 50",
  "The longest events":
    "SELECT run, name, duration_ns, args\nFROM events ORDER BY duration_ns DESC LIMIT 50",
};

/** Each query in the history has its own. The page without a query has the text typed last. */
const draftKey = (sql = ""): string => `query ${sql}`;

function Running({ onCancel }: { onCancel: () => void }): VNode {
  const [seconds, setSeconds] = useState(0);
  useEffect(() => {
    const start = Date.now();
    const timer = setInterval(() => setSeconds(Math.round((Date.now() - start) / 1000)), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <div class="busy row">
      <span role="status">Running{seconds > 0 && ` for ${seconds} s`}…</span>
      <button onClick={onCancel}>Cancel</button>
    </div>
  );
}

/** The query stops when this leaves the page. */
function Result({ sql, onCancel }: { sql: string; onCancel: () => void }): VNode {
  const loaded = useLoad<Report>(sql, (_, signal) => runQuery(sql, signal));
  return (
    <>
      {loaded.isLoading && <Running onCancel={onCancel} />}
      {(loaded.value || !loaded.isLoading) && (
        <ReportView subject={{ sql }} loaded={loaded} fileName="query" />
      )}
    </>
  );
}

export function SqlPage({ store }: { store: string }): VNode {
  const { sql } = usePlace();
  const [draft, setDraft] = useDraft(draftKey(sql), sql ?? "");
  const [runs, setRuns] = useState(0);
  const [cancelled, setCancelled] = useState<string>();
  const attempt = `${runs} ${sql}`;
  const edit = (text: string): void => {
    keep(draftKey(), text);
    setDraft(text);
  };
  const run = (text: string): void => {
    if (sql) keep(draftKey(sql));
    keep(draftKey(text));
    if (text !== sql) go({ page: "sql", sql: text });
    setRuns(runs + 1);
  };
  return (
    <>
      <header class="row">
        <div class="grow">
          <h1>SQL</h1>
          <p class="muted">
            Reads {store}. Its views are runs, sources, summaries, events, csv_rows and parsers.
          </p>
        </div>
        <button class="primary" title="Ctrl+Enter" onClick={() => run(draft)}>
          Run
        </button>
      </header>
      <Editor label="SQL" language="sql" text={draft} onChange={edit} onRun={run} />
      {cancelled === attempt && (
        <Empty title="The query was cancelled">
          <p>Press Run to start it again.</p>
        </Empty>
      )}
      {sql && cancelled !== attempt && (
        <Result key={attempt} sql={sql} onCancel={() => setCancelled(attempt)} />
      )}
      {!sql && (
        <Empty title="Ask across all stored runs">
          <p>Write a SELECT and press Ctrl+Enter, or start from one of these.</p>
          <div class="row">
            {Object.entries(EXAMPLES).map(([name, text]) => (
              <button onClick={() => run(text)}>{name}</button>
            ))}
          </div>
        </Empty>
      )}
    </>
  );
}
