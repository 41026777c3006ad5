// Answers as state.

import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../data/format";
import { holdFramesIn } from "../data/held_frames";

export interface Loaded<Value> {
  /** While loading, and after a failure, it is the one before. */
  value?: Value;
  error?: string;
  isLoading: boolean;
}

let generation = 0;
const listeners = new Set<(generation: number) => void>();

/** After a change to the store, or when the server has closed a table. */
export function reloadAll(): void {
  generation++;
  listeners.forEach((listener) => listener(generation));
}

export const currentGeneration = (): number => generation;

/**
 * Calls `load` anew whenever the JSON of `key` changes. It may `show` a value ahead of its result,
 * and `signal` aborts once that is no longer wanted. The server keeps the value's frames open.
 */
export function useLoad<Value>(
  key: unknown,
  load: (show: (early: Value) => void, signal: AbortSignal) => Promise<Value>,
): Loaded<Value> {
  const [seen, setSeen] = useState(generation);
  const [state, setState] = useState<{ of?: string; value?: Value; error?: string }>({});
  const latestLoad = useRef(load);
  latestLoad.current = load;
  const wanted = JSON.stringify([seen, key]);

  useEffect(() => {
    listeners.add(setSeen);
    return () => void listeners.delete(setSeen);
  }, []);

  useEffect(() => {
    const controller = new AbortController();
    const update: typeof setState = (next) => void (controller.signal.aborted || setState(next));
    latestLoad
      .current((value) => update({ value }), controller.signal)
      .then(
        (value) => update({ of: wanted, value }),
        (error: unknown) => update(({ value }) => ({ of: wanted, value, error: messageOf(error) })),
      );
    return () => controller.abort();
  }, [wanted]);

  useEffect(() => holdFramesIn(state.value), [state.value]);

  const isLoading = state.of !== wanted;
  return { value: state.value, error: isLoading ? undefined : state.error, isLoading };
}

export interface Action {
  run: (work: () => Promise<unknown>) => void;
  error?: string;
  isBusy: boolean;
}

/** For what a click starts. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ isBusy: false });
  const run: Action["run"] = (work) => {
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error: unknown) => setState({ isBusy: false, error: messageOf(error) }),
    );
  };
  return { ...state, run };
}
