import type { VNode } from "preact";
import { isText } from "../data/format";
import type { Column } from "../data/types";
import { Field } from "../parts/controls";
import { adjust } from "../state/location";
import { FILTER, type View } from "./view";

interface Props {
  column: Column;
  view: View;
  width: number;
  /** Without a width, it fits the content. */
  onResize: (width?: number) => void;
}

export function Heading({ column: { name, unit }, view, width, onResize }: Props): VNode {
  const order =
    view.sort === name ? "ascending" : view.sort === `-${name}` ? "descending" : undefined;
  // Of numbers, people want the largest first.
  const cycle = isText(unit) ? [name, `-${name}`, ""] : [`-${name}`, name, ""];
  const sortNext = (): void =>
    adjust({ sort: cycle[cycle.slice(0, 2).indexOf(view.sort) + 1], row: "" });

  const startDrag = (start: PointerEvent): void => {
    const handle = start.currentTarget as HTMLElement;
    handle.setPointerCapture(start.pointerId);
    handle.onpointermove = (move) => onResize(width + move.clientX - start.clientX);
    handle.onlostpointercapture = () => (handle.onpointermove = null);
  };
  const resizeByKey = (event: KeyboardEvent): void => {
    if (event.shiftKey && event.key === "ArrowLeft") onResize(width - 40);
    if (event.shiftKey && event.key === "ArrowRight") onResize(width + 40);
  };

  return (
    <div
      role="columnheader"
      aria-label={name}
      aria-sort={order}
      class={isText(unit) ? "" : "number"}
    >
      <button title={`Sort by ${name}`} onClick={sortNext} onKeyDown={resizeByKey}>
        {name}
      </button>
      <Field
        label={`Filter ${name}`}
        placeholder="filter"
        title={
          isText(unit)
            ? "Text to look for, a limit such as > 5, or JavaScript such as tensorShape(value)[0] > 1"
            : "A limit, such as > 1000 or <= 2 ms, or JavaScript of value"
        }
        value={view.filters[name]}
        onCommit={(text) => adjust({ [FILTER + name]: text.trim(), row: "" })}
      />
      <span class="handle" onPointerDown={startDrag} onDblClick={() => onResize()} />
    </div>
  );
}
