// The text of one row, typed in place. A copy behind the field gives it its height and its marks.

import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { languageTag } from "../format";
import { player } from "../player/playback";
import { type Draft, openDraft, save } from "./drafts";
import { cursor, type } from "./editing";
import { onBeforeInput, onKeyDown } from "./editorKeys";
import { DOUBTFUL, wordsIn } from "./rows";
import type { Tape } from "./tape";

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
        onBeforeInput={onBeforeInput}
        onKeyDown={(event) => onKeyDown(tape, event)}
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
