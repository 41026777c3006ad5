// The stretch of an axis that is in sight, and its form in the URL.

/** From the least value to the largest. On an axis of categories, the i-th is from i to i + 1. */
export type Extent = [number, number];

/** An axis without an entry is whole. */
export interface Zoom {
  x?: Extent;
  y?: Extent;
}

export const AXES = ["x", "y"] as const;
export type AxisName = (typeof AXES)[number];

export interface Scale {
  type: "value" | "log" | "category";
  whole: Extent;
}

/**
 * The stretch between two shares of `seen`, where 0 is its start and 1 its end. It is moved to lie
 * within the whole axis, and is undefined if it covers that.
 */
export function stretchOf(
  { type, whole }: Scale,
  seen: Extent,
  from: number,
  to: number,
): Extent | undefined {
  const FINEST = 1e-9;
  const [flatten, restore] = type === "log" ? [Math.log, Math.exp] : [Number, Number];
  const [start, end] = [flatten(seen[0]), flatten(seen[1])];
  const [least, largest] = [flatten(whole[0]), flatten(whole[1])];
  const length = (to - from) * (end - start);
  if (!(length < (largest - least) * 0.999)) return undefined;
  if (length < FINEST * Math.max(Math.abs(least), Math.abs(largest))) return seen;
  const low = Math.min(Math.max(start + from * (end - start), least), largest - length);
  if (type !== "category") return [restore(low), restore(low + length)];

  // Each step must move by a whole category, or a few of them would never get more or fewer.
  const round = to - from > 1.001 ? Math.ceil : Math.round;
  const size = Math.max(1, Math.min(round(length), to - from < 0.999 ? end - start - 1 : Infinity));
  const first = Math.max(least, Math.min(Math.round(low + (length - size) / 2), largest - size));
  return size < largest - least ? [first, first + size] : undefined;
}

export function textOfZoom(zoom: Zoom): string {
  const [x = "", y] = AXES.map((axis) =>
    zoom[axis]?.map((end) => Number(end.toPrecision(12))).join("_"),
  );
  return y ? `${x}*${y}` : x;
}

export function zoomIn(text = ""): Zoom {
  const [x, y] = text.split("*").map((part): Extent | undefined => {
    const [low = NaN, high = NaN] = part.split("_").map(Number);
    return low < high && Number.isFinite(high - low) ? [low, high] : undefined;
  });
  return { x, y };
}
