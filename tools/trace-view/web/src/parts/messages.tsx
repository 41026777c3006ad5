import type { ComponentChildren, VNode } from "preact";
import { counted } from "../data/format";
import type { Diagnostic } from "../data/types";
import type { Loaded } from "../state/load";
import { usePageWords } from "./page_words";

export function Failure({ error }: { error?: string }): VNode | null {
  const inPageWords = usePageWords();
  return error ? (
    <p class="message loss" role="alert">
      {inPageWords(error)}
    </p>
  ) : null;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Busy(): VNode {
  return (
    <p class="busy" role="status">
      Reading…
    </p>
  );
}

/** The failure, else the value, else a sign that it is coming. */
export function When<Value>({
  loaded,
  children,
}: {
  loaded: Loaded<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  if (loaded.error) return <Failure error={loaded.error} />;
  return loaded.value === undefined ? <Busy /> : <>{children(loaded.value)}</>;
}

/** Losses and the first warnings are in sight; the rest is a click away. */
export function Diagnostics({ all }: { all: Diagnostic[] }): VNode {
  const MOST_IN_SIGHT = 3;
  const inPageWords = usePageWords();
  const ranked = ["loss", "warning"].flatMap((severity) =>
    all.filter((entry) => entry.severity === severity),
  );
  const shown = ranked.slice(0, MOST_IN_SIGHT);
  const others = all.filter((entry) => !shown.includes(entry));
  const line = (entry: Diagnostic): VNode => (
    <p class={`message ${entry.severity}`}>{inPageWords(entry.text)}</p>
  );
  return (
    <>
      {shown.map(line)}
      {others.length > 0 && (
        <details class="more">
          <summary>
            {counted(others.length, ranked.length > shown.length ? "more message" : "note")}
          </summary>
          {others.map(line)}
        </details>
      )}
    </>
  );
}
