// The one way to the data: the server, or the answers in an exported page.

import { reloadAll } from "../state/load";
import { exported } from "./exported";
import type { Diagnostic, FileRequest, NewRun, Report, Routes } from "./types";

export const isExport = exported !== undefined;

const GONE = 410;
const UNREACHABLE =
  "trace-view does not answer. If it was stopped, start it again and open its new address.";

/** A refusal is an ordinary answer to the page, so it need not be an error in the console. */
const ERRORS_IN_BODY = ["Tracekit-Status", "in-body"] as const;

let reopenings: { at: number; frame: unknown }[] = [];

/** Everything is opened again, but once for a frame, and only a few times a minute. */
function reopenAfterLossOf(frame: unknown): void {
  const MOST_A_MINUTE = 3;
  reopenings = reopenings.filter(({ at }) => Date.now() - at < 60_000);
  if (reopenings.length >= MOST_A_MINUTE || reopenings.some((one) => one.frame === frame)) return;
  reopenings.push({ at: Date.now(), frame });
  reloadAll();
}

function unwrap<Answer>(text: string, request: object = {}): Answer {
  const answer = JSON.parse(text) as Answer & { error?: string; status?: number };
  if (answer.status === GONE && "frame" in request) reopenAfterLossOf(request.frame);
  if (answer.error !== undefined) throw new Error(answer.error);
  return answer;
}

function post(route: string, request: object, settings?: RequestInit): Promise<Response> {
  return fetch(`api/${route}`, {
    ...settings,
    method: "POST",
    headers: [["Content-Type", "application/json"], [...ERRORS_IN_BODY]],
    body: JSON.stringify(request),
  }).catch(() => Promise.reject(new Error(UNREACHABLE)));
}

export async function ask<Route extends keyof Routes>(
  route: Route,
  request: Routes[Route][0],
): Promise<Routes[Route][1]> {
  return exported
    ? exported.answer(route, request)
    : unwrap(await (await post(route, request)).text(), request);
}

/** For a request whose answer does not matter. It is sent even while the page closes. */
export async function tell(route: "hold" | "cancel", request: object): Promise<void> {
  if (!exported) await post(route, request, { keepalive: true }).catch(() => undefined);
}

/** The server stops the query when `signal` aborts, or the page closes. */
export async function runQuery(sql: string, signal: AbortSignal): Promise<Report> {
  const ticket = String(Math.random());
  const cancel = (): void => void tell("cancel", { ticket });
  addEventListener("pagehide", cancel);
  try {
    const response = await post("open", { subject: { sql }, ticket }, { signal }).catch(
      (error: unknown) => {
        cancel();
        throw error;
      },
    );
    return unwrap(await response.text());
  } finally {
    removeEventListener("pagehide", cancel);
  }
}

/** The answer's JSON as bytes, which can go to a worker without a copy. */
export async function askForBytes<Route extends keyof Routes>(
  route: Route,
  request: Routes[Route][0],
): Promise<ArrayBuffer> {
  const LONGEST_ERROR = 4096;
  const response = exported
    ? Response.json(exported.answer(route, request))
    : await post(route, request);
  const bytes = await response.arrayBuffer();
  if (bytes.byteLength <= LONGEST_ERROR) unwrap(new TextDecoder().decode(bytes), request);
  return bytes;
}

export interface Picked {
  file: File;
  path: string;
}

/** `onProgress` gets the share that has been sent. Only XMLHttpRequest tells that. */
export async function upload(
  files: Picked[],
  onProgress: (share: number) => void,
): Promise<NewRun> {
  const form = new FormData();
  for (const { file, path } of files) form.append("file", file, path);
  const request = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = resolve;
    request.onerror = () => reject(new Error(UNREACHABLE));
    request.open("POST", "api/upload");
    request.setRequestHeader(...ERRORS_IN_BODY);
    request.send(form);
  });
  return unwrap(request.responseText);
}

/** Gives the warnings of a format that has limits. */
export async function download(name: string, request: FileRequest): Promise<Diagnostic[]> {
  const made = await ask("file", request);
  const link = document.createElement("a");
  link.href = `downloads/${made.download}`;
  link.download = name.replace(/[^\p{L}\p{N}_.-]+/gu, "_").replace(/^[.-]/, "_") + made.extension;
  link.click();
  return made.diagnostics.filter(({ severity }) => severity !== "note");
}

export function startWorker(name: "sandbox" | "graph"): Worker {
  return new Worker(exported ? exported.workerUrl(name) : `${name}.js`);
}
