// The keys that work inside the text.

import { keyName } from "../keys";
import { player } from "../player/playback";
import { closeRow, current, join, neighbour, openRow, playIn, replay, split, toDoubtful, type, undo } from "./editing";
import type { Tape } from "./tape";
import { isHolding, whenFree } from "./typeahead";

export const field = () => document.querySelector<HTMLTextAreaElement>("#typing");

/** Close the editor, and leave the focus where Space plays. */
export function finish(): void {
  field()?.closest(".segment")?.querySelector<HTMLElement>(".edit")?.focus({ preventScroll: true });
  closeRow(true);
}

function actionFor(tape: Tape, event: KeyboardEvent): (() => unknown) | false | undefined {
  const [draft, area] = [current(), field()];
  if (!draft || !area) return;
  const { selectionStart: begin, selectionEnd: end, value } = area;
  const [isAtStart, isAtEnd] = [end === 0, begin === value.length];
  const move = (direction: 1 | -1, confirm = false) => {
    const next = neighbour(tape, draft.row, direction);
    if (confirm) finish();
    if (next) openRow(tape, next, direction > 0 ? 0 : Infinity);
    if (next && confirm) playIn(tape, next.start);
  };
  return {
    Enter: event.shiftKey ? () => split(tape, begin) : finish,
    "Ctrl+Enter": () => move(1, true),
    Escape: player.toggle,
    "Ctrl+,": () => replay(tape, begin),
    "Ctrl+.": () => toDoubtful(tape, draft.row, end),
    "Ctrl+z": !draft.isTyped && !event.shiftKey && (() => undo(tape)),
    Backspace: isAtStart && !event.repeat && (() => join(tape, -1)),
    Delete: isAtEnd && !event.repeat && (() => join(tape, 1)),
    ArrowUp: isAtStart && (() => move(-1)),
    ArrowDown: isAtEnd && (() => move(1)),
    Tab: !event.shiftKey && (() => document.querySelector<HTMLElement>("#editor-tools button")?.focus()),
  }[keyName(event)];
}

export function onKeyDown(tape: Tape, event: KeyboardEvent): void {
  if (event.isComposing || event.altKey) return;
  const action = actionFor(tape, event);
  if (isHolding() && (action || event.key in REPLAYED)) {
    event.preventDefault();
    whenFree(() => (actionFor(tape, event) || REPLAYED[event.key])?.());
  } else if (action) {
    event.preventDefault();
    action();
  }
}

export function onBeforeInput(event: InputEvent): void {
  if (!isHolding()) return;
  event.preventDefault();
  whenFree(() => insert(event.data ?? ""));
}

/** What the browser would have done with a key that was held back. */
const REPLAYED: Record<string, () => void> = {
  Backspace: () => insert("", -1),
  Delete: () => insert("", 1),
  ArrowLeft: () => moveTo(Math.max((field()?.selectionStart ?? 0) - 1, 0)),
  ArrowRight: () => moveTo((field()?.selectionEnd ?? 0) + 1),
  Home: () => moveTo(0),
  End: () => moveTo(field()?.value.length ?? 0),
};

const moveTo = (offset: number) => field()?.setSelectionRange(offset, offset);

/** In place of the selection or, if there is none, of the character on one `side`. */
function insert(text: string, side = 0): void {
  const area = field();
  if (!area) return;
  let { selectionStart: begin, selectionEnd: end } = area;
  if (begin === end && side < 0) begin -= [...area.value.slice(0, begin)].at(-1)?.length ?? 0;
  else if (begin === end && side > 0) end += [...area.value.slice(end)][0]?.length ?? 0;
  area.setRangeText(text, begin, end, "end");
  type(area.value);
}
