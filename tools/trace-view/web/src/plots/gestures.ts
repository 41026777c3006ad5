// Dragging and zooming with the pointer. The plain wheel is left to scroll the page.

import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";

/** In pixels from the element's top left corner. */
export interface Point {
  x: number;
  y: number;
}

export interface Drag {
  move: (to: Point) => void;
  end?: (at: Point) => void;
}

interface Gestures {
  /** It is called once the pointer has moved too far for a click. */
  onDrag: (from: Point, hasShift: boolean) => Drag | undefined;
  /** For the wheel with Ctrl, which is also how a pinch arrives. Above 1 is closer. */
  onZoom: (at: Point, factor: number) => void;
}

export function useGestures(element: RefObject<HTMLElement>, gestures: Gestures): void {
  const latest = useRef(gestures);
  latest.current = gestures;

  useEffect(() => {
    const CLICK_PIXELS = 4;
    const node = element.current;
    if (!node) return;
    const listening = new AbortController();
    const { signal } = listening;
    const pointOf = ({ clientX, clientY }: MouseEvent): Point => {
      const { x, y } = node.getBoundingClientRect();
      return { x: clientX - x, y: clientY - y };
    };
    let start: Point | undefined;
    let drag: Drag | undefined;
    let wasDrag = false;

    const press = (event: PointerEvent): void => {
      wasDrag = false;
      start = event.button === 0 && event.pointerType !== "touch" ? pointOf(event) : undefined;
    };
    const move = (event: PointerEvent): void => {
      // A scroll bar takes the press, and never tells of its release.
      if (event.buttons === 0) start = undefined;
      if (!start) return;
      const point = pointOf(event);
      if (!wasDrag && Math.hypot(point.x - start.x, point.y - start.y) > CLICK_PIXELS) {
        wasDrag = true;
        drag = latest.current.onDrag(start, event.shiftKey);
      }
      drag?.move(point);
    };
    const release = (event: PointerEvent): void => {
      drag?.end?.(pointOf(event));
      start = drag = undefined;
    };
    const turn = (event: WheelEvent): void => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const notches = Math.max(-1, Math.min(1, -event.deltaY / 40));
      latest.current.onZoom(pointOf(event), 1.3 ** notches);
    };
    const swallowAfterDrag = (event: Event): void => void (wasDrag && event.stopPropagation());

    node.addEventListener("pointerdown", press, { signal });
    addEventListener("pointermove", move, { signal });
    addEventListener("pointerup", release, { signal });
    node.addEventListener("click", swallowAfterDrag, { signal, capture: true });
    node.addEventListener("wheel", turn, { signal, capture: true, passive: false });
    return () => listening.abort();
  }, [element]);
}
