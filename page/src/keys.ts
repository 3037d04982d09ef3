// The keys that work outside any text field.

import { go } from "./address";
import { player } from "./player/playback";

type Keys = Record<string, () => unknown>;

const STRAY = 1000; // milliseconds
const bound: Keys = {};

/** A view's own keys, until the function that this returns is called. */
export function bindKeys(keys: Keys): () => void {
  Object.assign(bound, keys);
  return () => {
    for (const [key, action] of Object.entries(keys)) if (bound[key] === action) delete bound[key];
  };
}

const PLAYER: Keys = {
  " ": player.toggle,
  k: player.toggle,
  ArrowLeft: player.back,
  ArrowRight: player.forward,
  n: () => player.toHit(1),
  p: () => player.toHit(-1),
  "[": () => player.changeSpeed(-1),
  "]": () => player.changeSpeed(1),
};

/** On a keyboard of another script, the Latin letter in the same place. */
export function keyName(event: KeyboardEvent): string {
  const byPlace = { Comma: ",", Period: "." }[event.code] ?? event.code.replace(/^Key/, "");
  const key = event.key.length === 1 && event.key > "~" && byPlace.length === 1 ? byPlace : event.key;
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${key.length === 1 ? key.toLowerCase() : key}`;
}

function ask(): void {
  const box = () => document.querySelector<HTMLElement>("#q");
  if (!box()?.checkVisibility({ visibilityProperty: true })) go({});
  requestAnimationFrame(() => box()?.focus());
}

export function handleKeys(): void {
  let clicked: Element | null = null;
  let tookSpace = false;
  let strayedAt = -Infinity;
  addEventListener("pointerdown", (event) => {
    clicked = (event.target as Element).closest("button, summary");
  });
  addEventListener("keydown", (event) => {
    const target = event.target as Element;
    const key = keyName(event);
    if (key === "Tab") clicked = null;
    const isTyping = target.closest(
      "input:not(#seek, [type=checkbox]), textarea, select, dialog, [role=menu], .scroll",
    );
    // Space presses a control that was reached by keyboard, unless that control is about listening.
    const isPressing =
      key === " " && target !== clicked && target.matches(":is(button, summary):not([data-plays]), [type=checkbox]");
    const action = key === "/" ? ask : (bound[key] ?? (player.recording.peek() && PLAYER[key]));
    if (isTyping || isPressing || event.altKey || event.defaultPrevented) return;
    // Somebody who types on after the editor has closed means letters, and not commands.
    if (key.length === 1 && ((!action && key !== " ") || event.timeStamp - strayedAt < STRAY)) {
      strayedAt = event.timeStamp;
      return event.preventDefault();
    }
    if (!action) return;
    event.preventDefault();
    tookSpace = key === " ";
    action();
  });
  addEventListener("keyup", (event) => {
    if (tookSpace && event.key === " ") event.preventDefault(); // Firefox presses a button on release
    tookSpace = false;
  });
}
