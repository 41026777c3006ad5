// The options of a comparison of layers, and its messages in terms of their controls.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { exported } from "../data/exported";
import type { Network } from "../data/network";
import { ask, isExport } from "../data/server";
import type { Control } from "../data/types";
import { useLoad } from "../state/load";
import { OptionControls } from "./options";

export function useLayerControls(): Control[] {
  const load = async (): Promise<Control[]> => (isExport ? [] : await ask("layer-controls", {}));
  return useLoad("layer-controls", load).value ?? [];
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
  const others = controls.filter(({ name }) => name !== "range");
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
