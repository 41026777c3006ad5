import type { EditorView } from "@codemirror/view";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { useLoad } from "../state/load";
import type { EditorSettings } from "./codemirror";

export function Editor(props: EditorSettings): VNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>();
  const isReplacing = useRef(false);
  const latest = useRef(props);
  latest.current = props;
  const start = useLoad("codemirror", () => import("./codemirror")).value?.startEditor;

  useEffect(() => {
    if (!start || !parent.current) return;
    view.current = start(parent.current, {
      ...latest.current,
      // A text that the page has put there is no edit.
      onChange: (text) => isReplacing.current || latest.current.onChange(text),
      onRun: (text) => latest.current.onRun(text),
    });
    return () => view.current?.destroy();
  }, [start]);

  useLayoutEffect(() => {
    const { text } = latest.current;
    const document = view.current?.state.doc;
    if (!document || document.toString() === text) return;
    isReplacing.current = true;
    view.current?.dispatch({ changes: { from: 0, to: document.length, insert: text } });
    isReplacing.current = false;
  }, [props.text]);

  return <div class="editor" ref={parent} />;
}
