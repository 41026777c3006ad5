// Walks down the two folders of dumps. At the leaves only the breadcrumbs stay.

import type { VNode } from "preact";
import { ask } from "../data/server";
import type { Routes } from "../data/types";
import { Select } from "../parts/controls";
import { go, linkTo, only, optionKey, optionsIn, type Place } from "../state/location";

export type Side = "ref" | "test";
export type Listings = Record<Side, Routes["folder"][1]>;

const SIDES: Side[] = ["ref", "test"];
const SIDE_NAMES: Record<Side, string> = { ref: "Reference", test: "Test" };

const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join("/");

/** The options hold for other dumps too, but for the choice of layers. */
function keptOptions(place: Place): Place {
  const names = Object.keys(optionsIn(place)).filter((name) => name !== "layer");
  return only(place, ...names.map(optionKey));
}

export async function listFolders(place: Place): Promise<Listings> {
  const list = (side: Side): Promise<Listings[Side]> =>
    ask("folder", { side, path: place[side] ?? "" });
  return { ref: await list("ref"), test: await list("test") };
}

/** Both are leaves, or the user has said that they are meant. */
export const areChosen = (place: Place, listings: Listings): boolean =>
  place.whole !== undefined || SIDES.every((side) => listings[side].folders.length === 0);

export const hasPickedFiles = (place: Place): boolean => Boolean(place.ref_file && place.test_file);

export function pathsIn(place: Place): Record<Side, string> {
  const pathOf = (side: Side): string =>
    joined(place[side], hasPickedFiles(place) ? place[`${side}_file`] : "");
  return { ref: pathOf("ref"), test: pathOf("test") };
}

interface Props {
  place: Place;
  roots: Record<Side, string>;
  listings?: Listings;
}

function Folder({ side, place, roots, listings }: Props & { side: Side }): VNode {
  const parts = place[side]?.split("/") ?? [];
  const linkFor = (path: string): string =>
    linkTo({ ...only(place, "page", "ref", "test"), ...keptOptions(place), [side]: path });
  const crumbs = [roots[side].replace(/(.)\/+$/, "$1"), ...parts].map((name, depth) =>
    depth < parts.length ? (
      <>
        <a href={linkFor(parts.slice(0, depth).join("/"))}>{name}</a> /{" "}
      </>
    ) : (
      <strong>{name}</strong>
    ),
  );
  return (
    <nav aria-label={`${SIDE_NAMES[side]} folder`}>
      <p class="crumbs">
        <span class="muted">{SIDE_NAMES[side]}</span> {crumbs}
      </p>
      {listings && !areChosen(place, listings) && (
        <div class="list card">
          {listings[side].folders.map((name) => (
            <a href={linkFor(joined(...parts, name))}>{name}/</a>
          ))}
          <p class="muted">{listings[side].files.length} dumps directly in this folder</p>
        </div>
      )}
    </nav>
  );
}

export function FolderNavigator(props: Props): VNode {
  const { place, listings } = props;
  return (
    <>
      <div class="folders">
        {SIDES.map((side) => (
          <Folder side={side} {...props} />
        ))}
      </div>
      {listings && !areChosen(place, listings) && (
        <p class="row muted">
          Open a folder on each side, down to the dumps.
          <button onClick={() => go({ ...place, whole: "1" })}>
            Compare these two as they are
          </button>
        </p>
      )}
    </>
  );
}

export function FilePickers({
  place,
  listings,
}: {
  place: Place;
  listings: Listings;
}): VNode | null {
  if (SIDES.some((side) => listings[side].files.length === 0)) return null;
  const pick = (side: Side, file: string): void =>
    go({
      ...only(place, "page", "ref", "test", "whole", "ref_file", "test_file"),
      ...keptOptions(place),
      [`${side}_file`]: file,
    });
  return (
    <div class="row layer-choice">
      <span class="muted">Compare any two files:</span>
      {SIDES.map((side) => (
        <Select
          label={`${SIDE_NAMES[side]} file`}
          choices={[
            { value: "", label: "Choose a file" },
            ...listings[side].files.map((value) => ({ value })),
          ]}
          chosen={place[`${side}_file`]}
          onChoose={(file) => pick(side, file)}
        />
      ))}
    </div>
  );
}
