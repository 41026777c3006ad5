// Tells the server which frames the page has in view, so that it closes none of them.

import { tell } from "./server";

const page = String(Math.random());
const holds = new Set<number[]>();
let told = "";
let telling = Promise.resolve();

const heldFrames = (): number[] => [...new Set([...holds].flat())].sort((a, b) => a - b);

export const isHeld = (frame: number): boolean => [...holds].some((hold) => hold.includes(frame));

/** One request at a time, so that an older one cannot overtake a newer one. */
function tellServer(): void {
  telling = telling.then(async () => {
    const frames = heldFrames();
    if (frames.join() === told) return;
    told = frames.join();
    await tell("hold", { page, frames });
  });
}

addEventListener("pagehide", () => {
  if (told) void tell("hold", { page, frames: [] });
  told = "";
});
addEventListener("pageshow", tellServer);

/** Frames lie near the top of a loaded value, as in a report's `tables`. Long lists are rows. */
function framesIn(value: unknown, depth = 3): number[] {
  const LONGEST_LIST = 99;
  if (typeof value !== "object" || value === null) return [];
  if ("frame" in value && typeof value.frame === "number" && "columns" in value)
    return [value.frame];
  const mayHoldFrames = Array.isArray(value)
    ? value.length <= LONGEST_LIST
    : Object.getPrototypeOf(value) === Object.prototype;
  if (!mayHoldFrames || depth === 0) return [];
  return Object.values(value).flatMap((member) => framesIn(member, depth - 1));
}

/** Returns the function that lets go of them. */
export function holdFramesIn(value: unknown): (() => void) | undefined {
  const hold = framesIn(value);
  if (hold.length === 0) return undefined;
  holds.add(hold);
  tellServer();
  return () => {
    holds.delete(hold);
    tellServer();
  };
}
