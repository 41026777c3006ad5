// The command line's options, as controls. The server says which there are, and what each takes.

import type { VNode } from "preact";
import { ask, isExport } from "../data/server";
import type { Control, Report } from "../data/types";
import { Field, Menu, Select } from "../parts/controls";
import { labelOf, usePageWords } from "../parts/page_words";
import { useLoad } from "../state/load";
import { currentPlace, go, optionKey, usePlace, type Place } from "../state/location";
import { NO_TIMELINE_VIEW } from "../timeline/place";

/** Few runs need these. Where a report has several, those that are not set are in a menu. */
const RARE_OPTIONS = ["step-marker", "comm-kernels", "full-arguments"];

const set = (option: string, value: string): void =>
  go({ ...currentPlace(), ...NO_TIMELINE_VIEW, [optionKey(option)]: value, row: "", part: "" });

/** The options that are set in `place`, as far as these controls can take their values. */
export function optionsTakenBy(controls: Control[], place: Place): Place {
  const taken = controls.filter(
    ({ name, choices }) => choices.length === 0 || choices.includes(place[optionKey(name)] ?? ""),
  );
  return Object.fromEntries(taken.map(({ name }) => [optionKey(name), place[optionKey(name)]]));
}

function OptionControl({ control }: { control: Control }): VNode {
  const { name, value_name: valueName, placeholder, choices } = control;
  const help = usePageWords()(control.help);
  const label = labelOf(name, control.label);
  const value = usePlace()[optionKey(name)];
  if (choices.length > 0) {
    // The first entry leaves the option unset.
    const listed = [
      { value: "", label: placeholder || "default" },
      ...choices.filter((choice) => choice !== placeholder).map((choice) => ({ value: choice })),
    ];
    return (
      <Select
        label={label}
        choices={listed}
        chosen={value}
        onChoose={(chosen) => set(name, chosen)}
      />
    );
  }
  if (!valueName) {
    return (
      <label title={help}>
        <input
          type="checkbox"
          checked={value !== undefined}
          onChange={() => set(name, value ? "" : "1")}
        />
        {label}
      </label>
    );
  }
  const example = placeholder || valueName;
  return (
    <label class="labelled" title={help}>
      <span>{label}</span>
      <Field
        label={label}
        size={example.length + 2}
        placeholder={example}
        value={value}
        onCommit={(text) => set(name, text.trim())}
      />
    </label>
  );
}

/** For a page that shows no report of the catalog, and so has no list of controls. */
export function NamedOption({ name }: { name: string }): VNode {
  const { value: control } = useLoad(name, async () =>
    isExport ? undefined : await ask("control", { name }),
  );
  return <>{control && <OptionControl control={control} />}</>;
}

export function OptionControls({
  controls,
  report,
}: {
  controls: Control[];
  report?: Report;
}): VNode {
  const place = usePlace();
  const modules = report?.modules.map((value) => ({ value })) ?? [];
  if (isExport)
    return (
      <>
        {report?.module && (
          <span class="muted">
            Of {modules.length} modules: {report.module}
          </span>
        )}
      </>
    );
  // Where the report lists the run's modules, a menu of those takes the place of a text field.
  const replaced = modules.length > 0 ? "module" : "";
  const unset = controls.filter(
    ({ name }) => RARE_OPTIONS.includes(name) && !place[optionKey(name)],
  );
  const rare = unset.length > 1 ? unset : [];
  const fields = controls.filter((control) => control.name !== replaced && !rare.includes(control));
  return (
    <>
      {modules.length > 0 && (
        <Select
          label="Module"
          choices={modules}
          chosen={report?.module}
          onChoose={(module) =>
            go({ ...currentPlace(), [optionKey("module")]: module, [optionKey("node")]: "" })
          }
        />
      )}
      {fields.map((control) => (
        <OptionControl key={control.name} control={control} />
      ))}
      {rare.length > 0 && (
        <Menu label="More options">
          {rare.map((control) => (
            <OptionControl key={control.name} control={control} />
          ))}
        </Menu>
      )}
    </>
  );
}
