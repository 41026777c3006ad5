// The options of a comparison of layers, and its messages in terms of their controls.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { exported } from "../data/exported";
import { sentence } from "../data/format";
import type { Network } from "../data/network";
import { ask, isExport } from "../data/server";
import type { Control, Report } from "../data/types";
import { useLoad } from "../state/load";
import { OptionControls } from "./options";

export function useLayerControls(): Control[] {
  const load = async (): Promise<Control[]> => (isExport ? [] : await ask("layer-controls", {}));
  return useLoad("layer-controls", load).value ?? [];
}

/** Options that name a file have no control, and stay as trace-view's command line takes them. */
export function inPageWords(text: string, controls: Control[]): string {
  return text
    .replaceAll("--fail-on culprit", "the rule for a culprit")
    .replace(/--table (pairs|unpaired)\b/g, "the table $1")
    .replace(/(?<=^|[ (])--([a-z-]+)/g, (flag, name) => {
      const control = controls.find((candidate) => candidate.name === name);
      return control ? `“${control.label || sentence(control.name)}”` : flag;
    });
}

export function reportInPageWords(report: Report, controls: Control[]): Report {
  const reworded = (text: string): string => inPageWords(text, controls);
  return {
    ...report,
    headline: reworded(report.headline),
    details: report.details.map(reworded),
    diagnostics: report.diagnostics.map((entry) => ({ ...entry, text: reworded(entry.text) })),
  };
}

/** The value of the option `layer` that chooses the layers of this name. */
export const patternFor = (name: string): string => name.replaceAll(",", "\\,");

/** An exported page has no controls, so it says which options it was made with. */
function ExportedOptions({ subject }: Pick<Network, "subject">): VNode | null {
  const options = Object.entries(exported?.optionsOf(subject) ?? {});
  if (options.length === 0) return null;
  return (
    <p class="muted">
      Compared with {options.map(([name, value]) => `${name} = ${value}`).join("; ")}
    </p>
  );
}

interface Props {
  subject: Network["subject"];
  controls: Control[];
  /** It ends the first row. */
  menu?: VNode;
}

/** The index range is always in sight. The others are folded, unless one of them is set. */
export function LayerOptions({ subject, controls, menu }: Props): VNode {
  const [wish, setWish] = useState<boolean>();
  if (isExport) return <ExportedOptions subject={subject} />;
  const others = controls
    .filter(({ name }) => name !== "range")
    .map((control) => ({ ...control, help: inPageWords(control.help, controls) }));
  const set = others.filter(({ name }) => name in subject.options).length;
  const isOpen = wish ?? set > 0;
  return (
    <>
      <div class="row options">
        <OptionControls controls={controls.filter(({ name }) => name === "range")} />
        <button aria-expanded={isOpen} onClick={() => setWish(!isOpen)}>
          {set > 0 ? `More options (${set} set)` : "More options"}
        </button>
        <span class="grow" />
        {menu}
      </div>
      {isOpen && (
        // Whoever works in it does not want it to fold when the last option is cleared.
        <div class="row options card" onFocusIn={() => setWish(true)}>
          <OptionControls controls={others} />
        </div>
      )}
    </>
  );
}
