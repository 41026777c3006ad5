// Links from a run's other reports. The timeline turns each into a selection or a zoom.

import { currentPlace, only, optionKey, type Place } from "./location";

/** These choose and label the events of every timed report. */
export const SELECTING_OPTIONS = ["steps", "within", "step-marker", "comm-kernels"];

/** The timeline of the run that is shown, with the same steps. */
const inTimeline = (place: Place): Place => ({
  ...only(currentPlace(), "run", ...SELECTING_OPTIONS.map(optionKey)),
  report: "events",
  ...place,
});

export const toLongestGap = (cause: string, name?: string): Place =>
  inTimeline({ gap: cause, gap_name: name });
export const toSearch = (name: string): Place => inTimeline({ find: name });
export const toLongestEvent = (name: string): Place => inTimeline({ find: name, longest: "1" });
export const toTime = (startNs: string, durationNs: string): Place =>
  inTimeline({ at: `${startNs}:${durationNs}` });
