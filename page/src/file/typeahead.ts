// While a split or a join is under way, it is not known where the cursor will be. Input waits, and is replayed in order.

import { report } from "../notice";

let waiting: (() => unknown)[] | undefined;

export const isHolding = () => waiting !== undefined;

/** At once, or when its turn has come. */
export function whenFree(input: () => unknown): void {
  if (waiting) waiting.push(input);
  else input();
}

export async function holding(work: () => Promise<void>): Promise<void> {
  if (waiting) return work(); // it is itself being replayed
  waiting = [work];
  for (let next = waiting.shift(); next; next = waiting.shift()) {
    await Promise.try(next).catch(report);
    await new Promise((resolve) => setTimeout(resolve)); // the editor is drawn
  }
  waiting = undefined;
}

// The keys that follow a click must still reach the field.
addEventListener(
  "mousedown",
  (event) => waiting && (event.target as Element).closest(".transcript") && event.preventDefault(),
);
