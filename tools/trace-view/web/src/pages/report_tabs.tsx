// A run's tabs: its groups of reports, and the reports of the chosen group.

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { sentence } from "../data/format";
import { ask, isExport } from "../data/server";
import { groupOf, positionOf, titleOf, TRACE_VIEWER } from "../data/titles";
import type { Control, Kind, Options } from "../data/types";
import { Tabs } from "../parts/controls";
import { currentPlace, go, optionsIn, type Place, usePlace } from "../state/location";
import { SELECTING_OPTIONS } from "../state/timeline_links";
import { optionsTakenBy } from "./options";

/** These can give a report something to show. */
const LABELLING_OPTIONS = ["step-marker", "comm-kernels"];

/** A large run takes long to check. Until then, the tabs that might have something are shown. */
const PATIENCE_MS = 500;

/** Findings come first, but not for a capture of calls, which has no device's times. */
export function firstKind(kinds: Kind[]): Kind | undefined {
  const [first] = kinds;
  return first?.name === "calls" ? first : (kinds.find(({ name }) => name === "findings") ?? first);
}

/**
 * Whether a report may have something to show. The reports are checked one after the other, and only
 * while the user waits for nothing else.
 */
function useContents(
  run: string,
  kinds: Kind[],
  isPaused: boolean,
): [(name: string) => boolean, boolean] {
  const given = Object.entries(optionsIn(usePlace()));
  const labelling = JSON.stringify(given.filter(([name]) => LABELLING_OPTIONS.includes(name)));
  const [known, setKnown] = useState<Record<string, boolean>>({});
  const [isLate, setLate] = useState(false);
  const [isChecking, setChecking] = useState(!isExport);
  const checkedWith = useRef<string>();
  useEffect(() => {
    if (isExport || checkedWith.current === labelling) return;
    checkedWith.current = undefined;
    let isCurrent = true;
    const timer = setTimeout(() => setLate(true), PATIENCE_MS);
    const checkAll = async (): Promise<void> => {
      for (const { name, controls } of kinds) {
        const options: Options = Object.fromEntries(
          (JSON.parse(labelling) as [string, string][]).filter(([option]) =>
            controls.some((control) => control.name === option),
          ),
        );
        const subject = { run, report: name, options };
        const hasContent = await ask("has-content", { subject }).catch(() => true);
        if (!isCurrent) return;
        setKnown((before) => ({ ...before, [name]: hasContent }));
      }
      checkedWith.current = labelling;
      setChecking(false);
    };
    if (!isPaused) void checkAll();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [run, kinds, labelling, isPaused]);
  const mayShow = (name: string): boolean => (isLate || !isChecking) && (known[name] ?? true);
  return [mayShow, isChecking];
}

/** By run and report, the view in which a tab was left. */
const leftViews = new Map<string, Place>();
/** By run and group, the tab that was shown last. */
const lastTabs = new Map<string, string>();
/** By run, the choice of steps and ranges, which outlasts a tab that has no such controls. */
const selections = new Map<string, Place>();

/** Options that mean the same in the next report go along. If they agree, so does its last view. */
function switchTo(run: string, from: Kind, next: Kind): void {
  const isSelecting = ({ name }: Control): boolean => SELECTING_OPTIONS.includes(name);
  const selection = {
    ...selections.get(run),
    ...optionsTakenBy(from.controls.filter(isSelecting), currentPlace()),
  };
  selections.set(run, selection);
  leftViews.set(`${run} ${from.name}`, currentPlace());
  lastTabs.set(`${run} ${groupOf(from.name)}`, from.name);

  const left = leftViews.get(`${run} ${next.name}`) ?? {};
  const shared = next.controls.filter(
    (control) => isSelecting(control) || from.controls.some(({ name }) => name === control.name),
  );
  const now = optionsTakenBy(shared, { ...currentPlace(), ...selection });
  const agree = JSON.stringify(now) === JSON.stringify(optionsTakenBy(shared, left));
  go({ ...(agree ? left : now), run, report: next.name });
}

export function ReportTabs({
  run,
  kinds,
  chosen,
  isLoading,
}: {
  run: string;
  kinds: Kind[];
  chosen: Kind;
  /** The chosen report is still being read. */
  isLoading: boolean;
}): VNode {
  const [mayShow, isChecking] = useContents(run, kinds, isLoading);
  const shown = kinds
    .filter(({ name }) => name !== TRACE_VIEWER)
    .filter((kind) => kind === chosen || kind === firstKind(kinds) || mayShow(kind.name))
    .sort((left, right) => positionOf(left.name) - positionOf(right.name));
  const inGroup = (group: string): Kind[] => shown.filter(({ name }) => groupOf(name) === group);
  const choose = (next?: Kind): void => next && switchTo(run, chosen, next);
  const lastOf = (group: string): Kind | undefined =>
    inGroup(group).find(({ name }) => name === lastTabs.get(`${run} ${group}`)) ??
    inGroup(group)[0];
  const group = groupOf(chosen.name);

  // A group may be chosen before its first report is known to be empty. The next then takes over.
  const guessed = useRef<Kind>();
  const isBadGuess =
    guessed.current === chosen && !mayShow(chosen.name) && chosen !== firstKind(kinds);
  useEffect(() => {
    if (isBadGuess) choose((guessed.current = inGroup(group).find((kind) => kind !== chosen)));
  });
  const groups = [...new Set(shown.map(({ name }) => groupOf(name)))].map((value) => ({
    value,
    hint: inGroup(value)
      .map(({ name }) => titleOf(name))
      .join(", "),
  }));
  return (
    <nav class="stack" aria-label="Reports" data-checking={isChecking}>
      <Tabs
        label="Groups of reports"
        choices={groups}
        chosen={group}
        onChoose={(next) => next !== group && choose((guessed.current = lastOf(next)))}
      />
      {titleOf(chosen.name) !== group && (
        <div class="row">
          <Tabs
            label="Reports"
            look="switch"
            choices={inGroup(group).map(({ name, description }) => ({
              value: name,
              label: titleOf(name),
              hint: `${sentence(description)} (--report ${name} on the command line)`,
            }))}
            chosen={chosen.name}
            onChoose={(next) => {
              guessed.current = undefined;
              choose(shown.find(({ name }) => name === next));
            }}
          />
        </div>
      )}
    </nav>
  );
}
