// The timeline's part of the URL.

import { useEffect, useRef, useState } from "preact/hooks";
import { adjust, type Place, usePlace } from "../state/location";
import type { Span } from "./geometry";

/** These depend on which events there are, so a change of options drops them. */
export const NO_TIMELINE_VIEW: Place = { zoom: "", event: "", measure: "", folds: "", top: "" };

export const selectEvent = (number?: number): void =>
  adjust({ event: number === undefined ? "" : String(number) });

export const eventIn = ({ event = "" }: Place): number | undefined =>
  /^\d+$/.test(event) ? Number(event) : undefined;

export function spanIn(text: string): Span | undefined {
  const [from = 0, to = 0] = text.split(":").map(Number);
  return from >= 0 && to > from ? [Math.floor(from), Math.ceil(to)] : undefined;
}

/** A value of the URL that a gesture changes. Browsers limit how often the URL may change. */
export function useGesture(key: string): [string, (value: string) => void] {
  const PAUSE_MS = 200;
  const inUrl = usePlace()[key] ?? "";
  const [pending, setPending] = useState<string>();
  const lastWrite = useRef(-Infinity);
  useEffect(() => {
    if (pending === undefined) return;
    const timer = setTimeout(() => {
      adjust({ [key]: pending });
      setPending(undefined);
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [key, pending]);
  const change = (value: string): void => {
    const isAtRest = performance.now() - lastWrite.current > PAUSE_MS;
    lastWrite.current = performance.now();
    setPending(isAtRest ? undefined : value);
    if (isAtRest) adjust({ [key]: value });
  };
  return [pending ?? inUrl, change];
}
