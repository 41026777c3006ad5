// What lasts as long as the tab, but does not belong in the URL.

import { useState } from "preact/hooks";

/** It stands in where the browser refuses storage, as in a sandboxed frame or when that is full. */
const unstored = new Map<string, string | undefined>();

export function kept(key: string): string | undefined {
  try {
    return unstored.has(key) ? unstored.get(key) : (sessionStorage.getItem(key) ?? undefined);
  } catch {
    return undefined;
  }
}

/** Without a text, it is forgotten. */
export function keep(key: string, text?: string): void {
  try {
    if (text === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, text);
    unstored.delete(key);
  } catch {
    unstored.set(key, text);
  }
}

/** An editor's text, which is `saved` until the user changes it. */
export function useDraft(key: string, saved: string): [string, (text: string) => void] {
  const [, redraw] = useState({});
  const edit = (text: string): void => {
    keep(key, text === saved ? undefined : text);
    redraw({});
  };
  return [kept(key) ?? saved, edit];
}
