// The stretch of time that is in sight.

import type { Span } from "./geometry";
import { spanIn, useGesture } from "./place";

const SHORTEST_NS = 20;

export interface Camera {
  fromNs: number;
  toNs: number;
  isZoomed: boolean;
  showAll: () => void;
  /** Shows the span with this many times its length on either side. */
  fit: (span: Span, margin: number) => void;
  scale: (factor: number, aroundNs?: number) => void;
  /** By a share of what is in sight. */
  pan: (share: number) => void;
}

export function useCamera(spanNs: number): Camera {
  const [text, setText] = useGesture("zoom");
  const wholeNs = Math.max(1, spanNs);
  const wanted = spanIn(text);
  const zoom = wanted && wanted[0] < wholeNs ? wanted : undefined;
  const [fromNs, toNs] = zoom ?? [0, wholeNs];
  const show = (from: number, length: number): void => {
    const kept = Math.round(Math.max(SHORTEST_NS, length));
    const start = Math.round(Math.max(0, Math.min(from, wholeNs - kept)));
    setText(kept >= wholeNs ? "" : `${start}:${start + kept}`);
  };
  return {
    fromNs,
    toNs,
    isZoomed: zoom !== undefined,
    showAll: () => setText(""),
    fit: ([from, to], margin) => {
      const INSTANT_NS = 1000;
      const length = to - from || INSTANT_NS;
      show(from - margin * length, (1 + 2 * margin) * length);
    },
    scale: (factor, aroundNs = (fromNs + toNs) / 2) =>
      show(aroundNs - (aroundNs - fromNs) * factor, (toNs - fromNs) * factor),
    pan: (share) => show(fromNs + (toNs - fromNs) * share, toNs - fromNs),
  };
}
