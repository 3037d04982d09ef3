// The text of one row, typed in place. A copy behind the field gives it its height and its marks.

import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { languageTag } from "../format";
import { keyName } from "../keys";
import { player } from "../player/playback";
import { type Draft, openDraft, save } from "./drafts";
import {
  closeRow,
  cursor,
  join,
  neighbour,
  openRow,
  playIn,
  replay,
  split,
  toDoubtful,
  type,
  typedAhead,
} from "./editing";
import { DOUBTFUL, wordsIn } from "./rows";
import type { Tape } from "./tape";

export const field = () => document.querySelector<HTMLTextAreaElement>("#typing");

/** Close the editor, and leave the focus where Space plays. */
export function finish(): void {
  field()?.closest(".segment")?.querySelector<HTMLElement>(".edit")?.focus({ preventScroll: true });
  closeRow(true);
}

export function Editor({ tape, draft }: { tape: Tape; draft: Draft }) {
  const area = useRef<HTMLTextAreaElement>(null);
  const wanted = cursor.value;
  useLayoutEffect(() => {
    const element = area.current;
    if (!wanted || !element) return;
    element.focus({ preventScroll: true });
    element.setSelectionRange(Math.min(wanted[0], element.value.length), Math.min(wanted[1], element.value.length));
    element.scrollIntoView({ block: "nearest" });
    cursor.value = undefined;
  }, [wanted]);

  function move(direction: 1 | -1, confirm = false) {
    const next = neighbour(tape, draft.row, direction);
    if (confirm) finish();
    if (next) openRow(tape, next, direction > 0 ? 0 : Infinity);
    if (next && confirm) playIn(tape, next.start);
  }

  function actionFor(event: KeyboardEvent): (() => unknown) | false | undefined {
    const { selectionStart: begin, selectionEnd: end, value } = event.currentTarget as HTMLTextAreaElement;
    const [isAtStart, isAtEnd] = [end === 0, begin === value.length];
    return {
      Enter: event.shiftKey ? () => split(tape, begin) : finish,
      "Ctrl+Enter": () => move(1, true),
      Escape: player.toggle,
      "Ctrl+,": () => replay(tape, begin),
      "Ctrl+.": () => toDoubtful(tape, draft.row, end),
      Backspace: isAtStart && !event.repeat && (() => join(tape, -1)),
      Delete: isAtEnd && !event.repeat && (() => join(tape, 1)),
      ArrowUp: isAtStart && (() => move(-1)),
      ArrowDown: isAtEnd && (() => move(1)),
      Tab: !event.shiftKey && (() => document.querySelector<HTMLElement>("#editor-tools button")?.focus()),
    }[keyName(event)];
  }

  return (
    <div class="editor" dir="auto" lang={languageTag(draft.row.language)}>
      <Backdrop tape={tape} draft={draft} />
      <textarea
        ref={area}
        id="typing"
        rows={1}
        maxLength={10_000}
        spellcheck={false}
        aria-label="What is said"
        aria-describedby="editor-keys"
        value={draft.text}
        onInput={(event) => type(event.currentTarget.value)}
        onBlur={() => save(openDraft.peek() ?? "")}
        onBeforeInput={(event) => {
          if (typedAhead.peek() === undefined) return;
          event.preventDefault();
          const ahead = typedAhead.peek() ?? "";
          typedAhead.value =
            event.inputType === "deleteContentBackward" ? ahead.slice(0, -1) : ahead + (event.data ?? "");
        }}
        onKeyDown={(event) => {
          const action = !event.isComposing && !event.altKey && actionFor(event);
          if (!action) return;
          event.preventDefault();
          if (typedAhead.peek() === undefined) action();
        }}
      />
    </div>
  );
}

function Backdrop({ tape, draft: { row, text } }: { tape: Tape; draft: Draft }) {
  const time = useComputed(() => (player.recording.value?.file === tape.file ? player.time.value : -1)).value;
  let offset = 0;
  const marked = wordsIn(row, text).flatMap(({ start, end, probability, begin, until }) => {
    const look = start <= time && time < end ? "heard" : probability < DOUBTFUL && "unsure";
    if (!look) return [];
    const before = text.slice(offset, begin);
    offset = until;
    return [
      before,
      <span key={begin} class={look}>
        {text.slice(begin, until)}
      </span>,
    ];
  });
  return (
    <p aria-hidden="true">
      {marked}
      {`${text.slice(offset)} `}
    </p>
  );
}
