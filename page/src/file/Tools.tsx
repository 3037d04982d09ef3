// The bar below the text: the editor's tools, or what can be done with a selection.

import { useComputed } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import type { Schema } from "../api";
import { bindKeys } from "../keys";
import { Button } from "../parts/controls";
import { player } from "../player/playback";
import type { Desk, Request } from "./desk";
import { drafts, isUnsaved, openDraft, save } from "./drafts";
import { current, join, replay, split, toDoubtful, undo } from "./editing";
import { field, finish } from "./editorKeys";
import type { Row } from "./rows";
import { selected, wordsOfRow } from "./selection";
import { showTime } from "./Transcript";
import { whenFree } from "./typeahead";

export function Tools({ desk }: { desk: Desk }) {
  const { tape } = desk;
  const [selection, setSelection] = useState<Schema["Selection"]>();
  useEffect(() => {
    const update = () => setSelection(selected(desk));
    document.addEventListener("selectionchange", update);
    const ask = (request: (words: Schema["Selection"]) => Request) => () => {
      const row = desk.rowAt(player.time.peek());
      const words = selected(desk) ?? (row && wordsOfRow(desk, row));
      if (words) desk.ask(request(words));
    };
    const unbind = bindKeys({ q: ask((quote) => ({ quote })), m: ask((note) => ({ note })) });
    return () => {
      document.removeEventListener("selectionchange", update);
      unbind();
    };
  }, [desk]);
  const isSaving = useComputed(() => Object.values(drafts.value).some(isUnsaved)).value;
  const isEditing = Boolean(openDraft.value);
  const isLost = !desk.isFollowing.value && player.isPlaying.value && player.recording.value?.file === tape.file;

  function follow() {
    desk.isFollowing.value = true;
    showTime(desk, player.time.peek());
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: a click must leave the selection and the cursor as they are
    <div class="bar row" onMouseDown={(event) => event.preventDefault()}>
      {selection ? (
        <>
          <Button class="primary" onClick={() => desk.ask({ quote: selection })}>
            Quote
          </Button>
          <Button class="primary" onClick={() => desk.ask({ note: selection })}>
            Note
          </Button>
        </>
      ) : (
        isEditing && <EditorTools desk={desk} />
      )}
      {tape.steps.value.length > 0 && (
        <Button title="Ctrl+Z, outside the text" onClick={() => undo(tape)}>
          Undo
        </Button>
      )}
      {isLost && !isEditing && (
        <Button plays onClick={follow}>
          Follow the sound
        </Button>
      )}
      {(isSaving || tape.steps.value.length > 0) && (
        <span id="saving" class="soft">
          {isSaving ? "Saving…" : "Saved"}
        </span>
      )}
    </div>
  );
}

function EditorTools({ desk }: { desk: Desk }) {
  const { tape } = desk;
  const begin = () => field()?.selectionStart ?? 0;
  const end = () => field()?.selectionEnd ?? 0;

  /** The words that are selected in the field, or all of them. */
  async function ask(kind: "quote" | "note") {
    const range = begin() < end() ? [begin(), end()] : [];
    await save(openDraft.peek() ?? "");
    const saved = current()?.row;
    const words = saved && wordsOfRow(desk, saved, ...range);
    if (words) desk.ask(kind === "quote" ? { quote: words } : { note: words });
  }

  const tools: [string, string | undefined, (own: Row) => unknown][] = [
    ["Done", "Enter", finish],
    ["Replay", "Ctrl+,", () => replay(tape, begin())],
    ["Next doubtful", "Ctrl+.", (own) => toDoubtful(tape, own, end())],
    ["Split", "Shift+Enter", () => split(tape, begin())],
    ["Join with previous", "Backspace at the start", () => join(tape, -1)],
    ["Speaker", undefined, (own) => desk.ask({ speakerOf: own })],
    ["Quote", undefined, () => ask("quote")],
    ["Note", undefined, () => ask("note")],
  ];
  return (
    <div
      id="editor-tools"
      class="row"
      role="toolbar"
      aria-label="Editing"
      onKeyDown={(event) => event.key === "Escape" && field()?.focus()}
    >
      {tools.map(([label, key, action]) => (
        <Button
          key={label}
          title={key}
          onClick={() => {
            whenFree(() => {
              const own = current()?.row;
              return own && action(own);
            });
          }}
        >
          {label}
        </Button>
      ))}
      <span id="editor-keys" class="soft">
        Esc plays or pauses · Ctrl+, replays · Ctrl+. next doubtful word · Ctrl+Enter confirms and goes on
      </span>
    </div>
  );
}
