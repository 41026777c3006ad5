// The one table of every report, with its tools.

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { counted, isText, whole } from "../data/format";
import { ask } from "../data/server";
import type { Frame, Row, Subject } from "../data/types";
import { Field } from "../parts/controls";
import { ExportMenu, GOOGLE_SHEETS } from "../parts/export_menu";
import { Failure } from "../parts/messages";
import { useLoad } from "../state/load";
import { adjust, usePlace } from "../state/location";
import { ColumnsMenu } from "./columns_menu";
import { Detail, type LinksOf } from "./detail";
import { Grid } from "./grid";
import { applyView, viewIn } from "./view";

/** A selection that the table shares with a picture, which then shows the row's details. */
interface Linked {
  /** In the whole table. */
  position?: number;
  select: (position?: number) => void;
}

interface Props {
  subject: Subject;
  table: Frame;
  fileName: string;
  /** These are only the first rows, and the rest is being read. */
  isPart?: boolean;
  onOpen?: (row: Row) => void;
  isMarked?: (row: Row) => boolean;
  linked?: Linked;
  linksOf?: LinksOf;
  /** It starts the toolbar. */
  children?: ComponentChildren;
}

const ROW_FORMATS = {
  csv: "as CSV",
  xlsx: "as an Excel workbook",
  jsonl: "as JSON Lines",
  [GOOGLE_SHEETS]: "to Google Sheets…",
};

function exampleFilter({ columns, name_column: name }: Frame): string {
  const texts = columns.filter(({ unit }) => isText(unit));
  const text = texts.find((column) => column.name === name) ?? texts[0];
  return text ? `row.${text.name}.includes("add")` : `row.${columns[0]?.name} > 0`;
}

function countOf(shown: Frame, table: Frame, isPart: boolean): string {
  const rows =
    shown.size === table.size
      ? counted(table.size, "row")
      : `${whole(shown.size)} of ${counted(table.size, "row")}`;
  if (isPart) return `${rows} so far…`;
  return table.left_out ? `${rows}; ${whole(table.left_out)} more are not in this export` : rows;
}

/** The selected row's index in the frame, and what changes it. */
function useSelection(
  frame: Frame,
  linked?: Linked,
): [number | undefined, (index?: number) => void] {
  const { row } = usePlace();
  const position = linked?.position;
  const found = useLoad([frame.frame, position], async () =>
    position === undefined ? undefined : ask("find-row", { frame: frame.frame, position }),
  );
  const selectLinked = async (index?: number): Promise<void> => {
    const rows =
      index === undefined ? [] : await ask("rows", { frame: frame.frame, offset: index, count: 1 });
    linked?.select(rows[0]?.[0]);
  };
  if (linked) return [found.value?.offset, (index) => void selectLinked(index)];
  return [
    row && Number(row) <= frame.size ? Number(row) - 1 : undefined,
    (index) => adjust({ row: index === undefined ? "" : String(index + 1) }),
  ];
}

export function Table({
  subject,
  table,
  fileName,
  isPart = false,
  onOpen,
  isMarked,
  linked,
  linksOf,
  children,
}: Props): VNode {
  const place = usePlace();
  const view = viewIn(place);
  const viewed = useLoad([table.frame, view], () => applyView(table, view));
  const frame = viewed.value?.frame ?? table;
  const [selected, select] = useSelection(frame, linked);
  // A link to a row must not leave that row below the pictures, which grow as they load.
  const section = useRef<HTMLElement>(null);
  const isLinkedTo = useRef(place.row !== undefined);
  useEffect(() => {
    const node = section.current;
    if (!node?.parentElement || !isLinkedTo.current) return;
    const observer = new ResizeObserver(() => node.scrollIntoView({ block: "nearest" }));
    observer.observe(node.parentElement);
    const stop = (): void => observer.disconnect();
    for (const type of ["wheel", "pointerdown", "keydown"])
      addEventListener(type, stop, { once: true });
    return stop;
  }, []);
  const columns = frame.columns
    .map(({ name }) => name)
    .filter((name) => !view.hidden.includes(name));
  const offers = Object.entries(ROW_FORMATS).map(([format, name]) => ({
    label: `Visible rows ${name}`,
    fileName,
    request: { format, frame: frame.frame, columns },
  }));

  return (
    <section ref={section} class="card table" style={{ "--rows": table.size }}>
      <div class="toolbar">
        {children}
        <Field
          label="Row filter"
          class="code grow"
          placeholder={`Row filter, such as ${exampleFilter(frame)}`}
          value={view.where}
          onCommit={(where) => adjust({ where, row: "" })}
        />
        <span class="muted" role="status" aria-label="Row count">
          {countOf(frame, table, isPart)}
        </span>
        <label title="Keep the first of the rows that are equal in the visible columns, but for source and run">
          <input
            type="checkbox"
            checked={view.isUnique}
            onChange={() => adjust({ unique: view.isUnique ? "" : "1", row: "" })}
          />
          Unique rows
        </label>
        <ColumnsMenu frame={frame} view={view} />
        <ExportMenu label="Export rows" offers={offers} isWaiting={isPart || viewed.isLoading} />
      </div>
      {viewed.value?.errors.map((error) => (
        <Failure error={error} />
      ))}
      <div class="split">
        <Grid
          frame={frame}
          view={view}
          isBusy={viewed.isLoading}
          selected={selected}
          onSelect={select}
          onOpen={onOpen}
          isMarked={isMarked}
        />
        {selected !== undefined && !onOpen && !linked && (
          <Detail
            subject={subject}
            frame={frame}
            index={selected}
            linksOf={linksOf}
            onClose={() => select()}
          />
        )}
      </div>
    </section>
  );
}
