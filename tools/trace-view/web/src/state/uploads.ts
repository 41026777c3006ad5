// Uploads, one after the other: a folder is one run, and so is each other file.

import { useState } from "preact/hooks";
import { bytes, messageOf } from "../data/format";
import { type Picked, upload } from "../data/server";
import type { Diagnostic } from "../data/types";
import { reloadAll } from "./load";
import { go } from "./location";

export interface Upload {
  name: string;
  files: Picked[];
  /** The share that has been sent. */
  progress: number;
  /** Once it is over. */
  messages?: Diagnostic[];
  /** The stored run, if the page has not gone to it. */
  run?: string;
}

/** TT-NN writes this beside a capture. It sorts after the capture, as the server needs. */
const COMPANION = /\.python_io\.json$/;

const notStored = (why: string): Diagnostic[] => [
  { severity: "loss", code: "not_stored", text: `Not stored: ${why}` },
];

/** For what fails before anything is sent. */
const refused = (name: string, why: string): Upload => ({
  name,
  files: [],
  progress: 0,
  messages: notStored(why),
});

function asRuns(picked: Picked[]): Upload[] {
  const runs = new Map<string, Picked[]>();
  for (const one of picked.toSorted((left, right) => left.path.length - right.path.length)) {
    const name = (one.path.split("/")[0] ?? "").replace(COMPANION, ".json");
    runs.set(name, [...(runs.get(name) ?? []), one]);
  }
  return [...runs].map(([name, files]) => ({ name, files, progress: 0 }));
}

export function fromInput(files: FileList | null): Upload[] {
  const picked = [...(files ?? [])].map((file) => ({
    file,
    path: file.webkitRelativePath || file.name,
  }));
  return picked.length > 0 ? asRuns(picked) : [refused("The upload", "It has no files.")];
}

async function filesBelow(entry: FileSystemEntry): Promise<Picked[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const all: Picked[] = [];
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (entries.length === 0) return all;
    for (const inner of entries) all.push(...(await filesBelow(inner)));
  }
}

export async function fromDrop(transfer: DataTransfer): Promise<Upload[]> {
  const entries = [...transfer.items]
    .map((item) => item.webkitGetAsEntry())
    .filter((entry) => entry !== null);
  if (!entries.some((entry) => entry.isDirectory)) return fromInput(transfer.files);
  const picked: Picked[][] = [];
  const failed: Upload[] = [];
  for (const entry of entries) {
    try {
      const files = await filesBelow(entry);
      if (files.length === 0) failed.push(refused(entry.name, "The folder has no files."));
      picked.push(files);
    } catch (error) {
      failed.push(refused(entry.name, messageOf(error)));
    }
  }
  return [...failed, ...asRuns(picked.flat())];
}

export interface Uploads {
  all: Upload[];
  start: (uploads: Upload[]) => void;
  dismiss: (upload: Upload) => void;
}

let queue = Promise.resolve();

/** A stored run opens only if the user has just waited for it. */
let userActions = 0;
for (const type of ["pointerdown", "keydown", "beforeinput", "wheel"])
  addEventListener(type, () => userActions++, { capture: true, passive: true });

export function useUploads(mostBytes: number): Uploads {
  const [all, setAll] = useState<Upload[]>([]);
  const redraw = (): void =>
    setAll((present) => present.filter(({ messages, run }) => messages?.length !== 0 || run));

  const send = async (one: Upload, actionsAtStart: number): Promise<void> => {
    try {
      if (one.files.reduce((sum, { file }) => sum + file.size, 0) > mostBytes) {
        throw new Error(
          `It is over the limit of ${bytes(mostBytes)}. Raise that with --max-upload, or use trace-store add.`,
        );
      }
      const { run, diagnostics } = await upload(one.files, (share) => {
        one.progress = share;
        redraw();
      });
      one.messages = diagnostics.filter(({ severity }) => severity === "loss");
      reloadAll();
      if (userActions === actionsAtStart) go({ run });
      else one.run = run;
    } catch (error) {
      one.messages = notStored(messageOf(error));
    }
    redraw();
  };

  const start = (uploads: Upload[]): void => {
    const actionsAtStart = userActions;
    setAll((present) => [...present, ...uploads]);
    for (const one of uploads.filter(({ messages }) => !messages))
      queue = queue.then(() => send(one, actionsAtStart));
  };
  return {
    all,
    start,
    dismiss: (one) => setAll((present) => present.filter((other) => other !== one)),
  };
}
