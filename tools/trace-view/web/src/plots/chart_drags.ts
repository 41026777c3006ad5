// What a drag over a chart does.

import type { DrawnChart } from "./drawn_chart";
import type { Drag, Point } from "./gestures";
import { AXES, type AxisName, type Extent, type Zoom } from "./zoom";

/** A drag zooms each axis along which it goes far enough. `box` shows what it would zoom to. */
export function boxDrag(
  drawn: DrawnChart,
  from: Point,
  box: HTMLElement,
  keep: (zoom: Zoom) => void,
): Drag {
  const LEAST_PIXELS = { x: 8, y: 24 };
  const sharesTo = (to: Point): Zoom => {
    const along = (axis: AxisName): Extent | undefined => {
      const [one, other] = [drawn.shareAt(axis, from), drawn.shareAt(axis, to)];
      const isFar = Math.abs(to[axis] - from[axis]) >= LEAST_PIXELS[axis] && one !== other;
      return isFar ? [Math.min(one, other), Math.max(one, other)] : undefined;
    };
    return { x: along("x"), y: along("y") };
  };
  return {
    move: (to) => {
      const shares = sharesTo(to);
      const [[left, width] = [], [top, height] = []] = AXES.map((axis) => {
        const [start, end] = drawn.pixelsOf(axis);
        const ends = (shares[axis] ?? [0, 1]).map((share) => start + share * (end - start));
        return [Math.min(...ends), Math.max(...ends) - Math.min(...ends)].map(
          (size) => `${size}px`,
        );
      });
      Object.assign(box.style, { left, width, top, height });
      box.hidden = !shares.x && !shares.y;
    },
    end: (at) => {
      box.hidden = true;
      keep(drawn.zoomer()(sharesTo(at)));
    },
  };
}

/** The URL is changed only at its end, since browsers limit how often it may be. */
export function movingDrag(drawn: DrawnChart, from: Point, keep: (zoom: Zoom) => void): Drag {
  const zoomer = drawn.zoomer();
  const zoomAt = (to: Point): Zoom => {
    const along = (axis: AxisName): Extent => {
      const [start, end] = drawn.pixelsOf(axis);
      const shift = (from[axis] - to[axis]) / (end - start);
      return [shift, 1 + shift];
    };
    return zoomer({ x: along("x"), y: along("y") });
  };
  return { move: (to) => drawn.show(zoomAt(to)), end: (at) => keep(zoomAt(at)) };
}
