// The server's messages name flags, where the page has controls and tabs.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { sentence } from "../data/format";
import { isReport, titleOf } from "../data/titles";

/** By each option that has a control, its label. An exported page has no controls. */
export const ControlLabels = createContext<Record<string, string>>({});

/** Without a label of its own, `any-thread` becomes "Any thread". */
export const labelOf = (name: string, label = ""): string =>
  label ||
  sentence(name.replace("gb-per-s", "GB/s").replace("tflops", "TFLOP/s").replaceAll("-", " "));

export function usePageWords(): (message: string) => string {
  const labels = useContext(ControlLabels);
  return (message) =>
    message
      .replaceAll("--fail-on culprit", "the rule for a culprit")
      .replace(/(?<![\w-])--report[ =]([\w-]+)/g, (flag, name: string) =>
        isReport(name) ? `the tab “${titleOf(name)}”` : flag,
      )
      .replace(/(?<![\w-])--mode (\w+)/g, "the tab “$1”")
      .replace(": --base ", ", on the command line: trace-diff --base ")
      .replace(/(?<=^|see )\w+_\w+/g, (name) => (isReport(name) ? `“${titleOf(name)}”` : name))
      .replace(/(?<![\w-])--table[ =](\w+)/g, "the table “$1”")
      .replace(/(?<![\w-])--([a-z][a-z0-9-]*)/g, (flag, name: string) =>
        Object.hasOwn(labels, name) ? `“${labelOf(name, labels[name])}”` : flag,
      );
}
