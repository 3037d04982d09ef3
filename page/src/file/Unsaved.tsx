// Typing that could not be saved. It is shown on every page until it is saved or given up.

import { link } from "../address";
import { changed } from "../archive";
import { clock } from "../format";
import { sentence } from "../notice";
import { Button } from "../parts/controls";
import { changeDraft, type Draft, drafts, openDraft, save, setDraft } from "./drafts";

export function Unsaved() {
  const troubled = Object.entries(drafts.value).filter(([, draft]) => draft.cause || draft.theirs !== undefined);
  return (
    <div class="unsaved">
      {troubled.map(([id, draft]) => (
        <Trouble key={id} id={id} draft={draft} />
      ))}
    </div>
  );
}

function Trouble({ id, draft }: { id: string; draft: Draft }) {
  const { theirs, row, file, name } = draft;

  async function overwrite() {
    changeDraft(id, { row: theirs ?? row, theirs: undefined, saved: null });
    await save(id);
    changed("lists");
  }

  function discard() {
    if (openDraft.peek() === id) openDraft.value = undefined;
    setDraft(id, undefined);
  }

  return (
    <div role="alert">
      <p class="bad">
        Not saved at{" "}
        <a href={link({ file, name, t: row.start })}>
          {clock(row.start)} in <bdi>{draft.title}</bdi>
        </a>
        .{" "}
        {draft.cause
          ? sentence(draft.cause)
          : theirs
            ? "It was changed elsewhere, and now reads:"
            : "That passage is no longer there."}
      </p>
      {theirs && <blockquote dir="auto">{theirs.text}</blockquote>}
      <div class="row">
        <span>
          You typed: <bdi>{draft.text}</bdi>
        </span>
        {theirs !== null && <Button onClick={overwrite}>{theirs ? "Save mine" : "Try again"}</Button>}
        <Button onClick={discard}>{theirs ? "Keep theirs" : "Discard"}</Button>
      </div>
    </div>
  );
}
