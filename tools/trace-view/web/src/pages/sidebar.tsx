// The pages, and the runs or their operations.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { counted, readable, whole } from "../data/format";
import { derive, numberIn, recordsOf, textIn } from "../data/records";
import { ask } from "../data/server";
import type { Run, Workspace } from "../data/types";
import { Tabs } from "../parts/controls";
import { Diagnostics, When } from "../parts/messages";
import { useLoad } from "../state/load";
import { linkTo, usePlace } from "../state/location";
import type { Uploads } from "../state/uploads";
import { factsOf } from "./run";
import { UploadButtons } from "./upload";

const MOST_LISTED = 300;
const NARROW = matchMedia("(width < 1100px)");
const PAGES = { compare: "Compare", layers: "Layers", sql: "SQL", parsers: "Parsers" };

function Rest({ listed, size }: { listed: number; size: number }): VNode | null {
  return size > listed ? (
    <p class="muted">{whole(size - listed)} more; search to find them.</p>
  ) : null;
}

/** Of one run, or of all. */
function Operations({ run, search }: { run?: string; search: string }): VNode {
  const place = usePlace();
  const loaded = useLoad([run, search], async () => {
    const {
      tables: [all],
      diagnostics,
    } = await ask("open", { subject: { operations: true, run } });
    const found =
      all && search
        ? await derive(all, { step: "contains", column: "operation", text: search })
        : all;
    return {
      diagnostics,
      size: found?.size ?? 0,
      rows: found ? await recordsOf(found, MOST_LISTED) : [],
    };
  });
  return (
    <When loaded={loaded}>
      {({ diagnostics, size, rows }) => (
        <>
          <Diagnostics all={diagnostics} />
          {rows.map((row) => (
            <a
              title={textIn(row.operation)}
              href={linkTo({ operation: textIn(row.operation), run })}
              aria-current={place.operation === row.operation && place.run === run}
            >
              <span>{readable(textIn(row.operation), "symbol")}</span>
              <small>
                {run
                  ? whole(numberIn(row.rows))
                  : `${counted(numberIn(row.runs), "run")}, ${counted(numberIn(row.rows), "row")}`}
              </small>
            </a>
          ))}
          {size === 0 && <p class="muted">No operations{search && " match"}.</p>}
          <Rest listed={rows.length} size={size} />
        </>
      )}
    </When>
  );
}

function RunEntry({ run }: { run: Run }): VNode {
  const place = usePlace();
  const isChosen = place.run === run.id;
  const [isOpen, setOpen] = useState(isChosen && place.operation !== undefined);
  return (
    <>
      <a
        title={run.path ?? run.name}
        href={linkTo({ run: run.id })}
        aria-current={isChosen && place.operation === undefined}
      >
        <span>{run.name}</span>
        <small>{factsOf({ ...run, events: 0 }).join(" · ")}</small>
      </a>
      {isChosen && (
        <details
          class="more list inline"
          open={isOpen}
          onToggle={(event) => setOpen(event.currentTarget.open)}
        >
          <summary>Operations</summary>
          {isOpen && <Operations run={run.id} search="" />}
        </details>
      )}
    </>
  );
}

function Runs({ runs, search }: { runs: Run[]; search: string }): VNode {
  const textOf = (run: Run): string =>
    [run.name, run.format, ...Object.entries(run.tags ?? {}).map((tag) => tag.join("="))].join(" ");
  const found = runs.filter((run) => textOf(run).toLowerCase().includes(search.toLowerCase()));
  return (
    <>
      {found.slice(0, MOST_LISTED).map((run) => (
        <RunEntry key={run.id} run={run} />
      ))}
      {found.length === 0 && <p class="muted">{search ? "No run matches." : "No runs yet."}</p>}
      <Rest listed={MOST_LISTED} size={found.length} />
    </>
  );
}

export function Sidebar({ workspace, uploads }: { workspace: Workspace; uploads: Uploads }): VNode {
  const place = usePlace();
  const [listing, setListing] = useState(
    place.operation !== undefined && !place.run ? "operations" : "runs",
  );
  const [search, setSearch] = useState("");
  const [isFolded, setFolded] = useState(NARROW.matches);
  useEffect(() => {
    const follow = (): void => setFolded(NARROW.matches);
    NARROW.addEventListener("change", follow);
    return () => NARROW.removeEventListener("change", follow);
  }, []);
  const searchBox = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as Element).closest("input, select, .editor")) return;
      event.preventDefault();
      searchBox.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  const fold = (
    <button
      class="quiet"
      aria-label={isFolded ? "Show the sidebar" : "Hide the sidebar"}
      onClick={() => setFolded(!isFolded)}
    >
      {isFolded ? "»" : "«"}
    </button>
  );
  if (isFolded) return <aside class="sidebar folded">{fold}</aside>;
  const listings = [
    { value: "runs", label: "By run" },
    { value: "operations", label: "By operation" },
  ];
  return (
    <aside class="sidebar">
      <div class="row">
        <span class="brand grow">tracekit</span>
        {fold}
      </div>
      <nav class="pages" aria-label="Pages">
        {Object.entries(PAGES).map(([page, name]) => (
          <a href={linkTo({ page })} aria-current={place.page === page}>
            {name}
          </a>
        ))}
      </nav>
      <Tabs label="List" look="switch" choices={listings} chosen={listing} onChoose={setListing} />
      <input
        ref={searchBox}
        type="search"
        aria-label="Search"
        placeholder={`Search ${listing}  /`}
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <nav class="list grow" aria-label={listing === "runs" ? "Runs" : "Operations"}>
        {listing === "runs" ? (
          <Runs runs={workspace.runs} search={search.trim()} />
        ) : (
          <Operations search={search.trim()} />
        )}
      </nav>
      <UploadButtons uploads={uploads} />
    </aside>
  );
}
