// The largest rows of a table as bars, whose long names the browser shows in full under the pointer.

import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { readable, words } from "../data/format";
import {
  type Fields,
  largest,
  numberIn,
  recordsOf,
  derive,
  textIn,
  whereEqual,
  distinctValues,
} from "../data/records";
import type { Frame, Unit } from "../data/types";
import { When } from "../parts/messages";
import { useLoad } from "../state/load";
import { linkTo, type Place } from "../state/location";
import { useSize, useTheme } from "../state/screen";
import { Panel } from "./chart";
import { colourOf } from "./colours";
import { IdleSwitch, isIdle, useShowsIdle } from "./idle_switch";
import { fitted, namesOf, withoutFolders } from "./labels";

export const MOST_BARS = 10;

export interface Bar {
  label: string;
  note?: string;
  value: number;
  tone?: "bad" | "good" | "plain";
  /** It gives the colour, if there is no tone. */
  meaning?: string;
  /** What a click on the label opens. */
  place?: Place;
}

/** With `isChange`, zero is in the middle. */
export function Bars({
  bars,
  unit,
  isChange = false,
}: {
  bars: Bar[];
  unit: Unit;
  isChange?: boolean;
}): VNode {
  const theme = useTheme();
  const list = useRef<HTMLOListElement>(null);
  // As `.bars li` shares out the width.
  const labelWidth = 0.65 * (useSize(list).width - 90);
  const labels = fitted(
    bars.map(({ label }) => label),
    labelWidth,
    `13px ${theme.font}`,
  );
  const full = Math.max(...bars.map(({ value }) => Math.abs(value))) || 1;
  const styleOf = ({ value, meaning }: Bar): Record<string, string> => {
    const width = ((isChange ? 50 : 100) * Math.abs(value)) / full;
    return {
      width: `${width}%`,
      marginLeft: `${isChange ? 50 - (value < 0 ? width : 0) : 0}%`,
      background: meaning === undefined ? "" : colourOf(meaning, theme),
    };
  };
  return (
    <>
      {bars.length === 0 && (
        <p class="muted">{isChange ? "Nothing has changed." : "There is nothing to draw."}</p>
      )}
      <ol class={isChange ? "bars change" : "bars"} ref={list}>
        {bars.map((bar, i) => (
          <li title={`${bar.label} ${bar.note ?? ""}`}>
            <span>
              {bar.place ? <a href={linkTo(bar.place)}>{labels[i]}</a> : labels[i]}{" "}
              <span class="muted">{readable(withoutFolders(bar.note ?? ""), "text")}</span>
            </span>
            <span class="track">
              <span class={bar.tone} style={styleOf(bar)} />
            </span>
            <span>
              {isChange && bar.value > 0 ? "+" : ""}
              {readable(bar.value, unit)}
            </span>
          </li>
        ))}
      </ol>
    </>
  );
}

const unitOf = (frame: Frame, column: string): Unit =>
  frame.columns.find(({ name }) => name === column)?.unit ?? "number";

interface TopProps {
  frame: Frame;
  value: string;
  /** A column whose values, such as device and host, must not be ranked together. */
  sections?: string;
  placeOf?: (row: Fields) => Place | undefined;
}

export function TopBars({ frame, value, sections, placeOf }: TopProps): VNode {
  const showsIdle = useShowsIdle();
  const rowsOf = async (part: Frame): Promise<Fields[]> =>
    (await largest(part, value, 2 * MOST_BARS))
      // A row without a share, such as the profiler's own span, is no part of the total.
      .filter((row) => row.percent !== null && numberIn(row[value]) > 0);
  const loaded = useLoad([frame.frame, value], async () => {
    if (!sections) return [{ name: "", rows: await rowsOf(frame) }];
    const names = (await distinctValues(frame, sections)).slice(0, 2);
    return Promise.all(
      names.map(async (name) => ({
        name: textIn(name).toLowerCase(),
        rows: await rowsOf(await whereEqual(frame, sections, name)),
      })),
    );
  });
  const barsOf = (section: string, all: Fields[]): Bar[] => {
    const rows = all.filter((row) => showsIdle || !isIdle(row)).slice(0, MOST_BARS);
    const names = namesOf(rows, frame);
    return rows.map((row, i) => ({
      label: names[i] || "(none)",
      value: numberIn(row[value]),
      meaning: isIdle(row) ? "idle" : section || "device",
      place: placeOf?.(row),
    }));
  };
  return (
    <When loaded={loaded}>
      {(parts) =>
        parts
          .filter(({ rows }) => rows.length > 0)
          .map(({ name, rows }) => (
            <Panel
              title={`Most ${words(value).replace(/( time| duration)?$/, " time")}${name && ` on the ${name}`}`}
              tools={rows.some(isIdle) && <IdleSwitch />}
            >
              <Bars bars={barsOf(name, rows)} unit={unitOf(frame, value)} />
            </Panel>
          ))
      }
    </When>
  );
}

const TONES: Record<string, Bar["tone"]> = { regressed: "bad", improved: "good" };

/** Time is coloured by its verdict, since it is noisy. Memory is coloured by its sign. */
export function ChangeBars({ frame, value }: { frame: Frame; value: string }): VNode {
  const barOf = (row: Fields, label = ""): Bar => {
    const change = numberIn(row[value]);
    const tone =
      "verdict" in row ? (TONES[textIn(row.verdict)] ?? "plain") : change > 0 ? "bad" : "good";
    return { label, value: change, tone };
  };
  const loaded = useLoad(frame.frame, async () => {
    const ends = [1, -1].map(async (sign) => {
      const sorted = await derive(frame, { step: "sort", column: value, descending: sign > 0 });
      return (await recordsOf(sorted, MOST_BARS)).filter((row) => sign * numberIn(row[value]) > 0);
    });
    const rows = (await Promise.all(ends))
      .flat()
      .sort((left, right) => Math.abs(numberIn(right[value])) - Math.abs(numberIn(left[value])))
      .slice(0, MOST_BARS);
    const names = namesOf(rows, frame);
    return rows.map((row, i) => barOf(row, names[i]));
  });
  return (
    <Panel title="Largest changes, from base to new">
      <When loaded={loaded}>
        {(bars) => <Bars bars={bars} unit={unitOf(frame, value)} isChange />}
      </When>
    </Panel>
  );
}
