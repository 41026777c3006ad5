// XProf lists idle time as an operation, which would dwarf the others in a picture.

import type { VNode } from "preact";
import type { Fields } from "../data/records";
import { adjust, usePlace } from "../state/location";

export const isIdle = (op: Fields): boolean => (op.category ?? op.type) === "IDLE";

export const useShowsIdle = (): boolean => usePlace().idle !== undefined;

export function IdleSwitch(): VNode {
  const showsIdle = useShowsIdle();
  return (
    <label>
      <input
        type="checkbox"
        checked={showsIdle}
        onChange={() => adjust({ idle: showsIdle ? "" : "1" })}
      />
      Show idle time
    </label>
  );
}
