// A note's own text and tags, and the dialog in which they are written.

import { useState } from "preact/hooks";
import { link } from "../address";
import { answer, api, type Note, ofFile, type Schema } from "../api";
import { changed, status } from "../archive";
import { notify } from "../notice";
import { Button } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { keep, recall } from "../stored";

type Written = { text: string; tags: string[] };

export function Remark({ note }: { note: Note }) {
  const [isEditing, setEditing] = useState(false);
  const params = { path: { note: note.number } };

  async function remove() {
    await answer(api.DELETE("/api/notes/{note}", { params }));
    changed("notes");
    const { file, text, tags, words, before, start, end, page, tier, name } = note;
    const restore = () => addNote(file ?? "", { words, before, start, end, page, tier, name }, { text, tags });
    notify("The note is deleted.", file ? { label: "Undo", take: restore } : undefined);
  }

  async function save(body: Written) {
    await answer(api.PATCH("/api/notes/{note}", { params, body }));
    changed("notes");
  }

  return (
    <div class="remark row">
      {note.text && <span dir="auto">{note.text}</span>}
      {note.tags.map((tag) => (
        <a key={tag} class="tag" dir="auto" href={link({ view: "notes", tag })}>
          {tag}
        </a>
      ))}
      <Button class="quiet" label="Edit the note" onClick={() => setEditing(true)}>
        Edit
      </Button>
      <Button class="quiet" label="Delete the note" onClick={remove}>
        Delete
      </Button>
      {isEditing && (
        <NoteDialog
          id={String(note.number)}
          words={note.words}
          first={note}
          onSave={save}
          onClose={() => setEditing(false)}
        />
      )}
    </div>
  );
}

export async function addNote(file: string, on: Schema["Selection"], written: Written): Promise<void> {
  await answer(api.POST("/api/files/{file}/notes", { params: ofFile(file), body: { on, ...written } }));
  changed("notes");
}

type Props = {
  id: string;
  words: string;
  first?: Written;
  onSave: (written: Written) => Promise<void>;
  onClose: () => void;
};

/** What is typed is kept under `id` until it is saved, so that Escape or a reload loses nothing. */
export function NoteDialog({ id, words, first, onSave, onClose }: Props) {
  const name = `note ${id}`;
  const [draft, setDraft] = useState(() =>
    recall(name, { text: first?.text ?? "", tags: first?.tags.join(", ") ?? "" }),
  );
  const tags = draft.tags
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);

  function change(changes: Partial<typeof draft>) {
    setDraft({ ...draft, ...changes });
    keep(name, { ...draft, ...changes });
  }

  function close(isCancelled: boolean) {
    if (isCancelled) keep(name, null);
    onClose();
  }

  async function save() {
    await onSave({ text: draft.text, tags });
    keep(name, null);
  }

  return (
    <Dialog title="Note" action={["Save", save]} onClose={close}>
      <blockquote dir="auto">{words.length > 300 ? `${words.slice(0, 300)} …` : words}</blockquote>
      <label>
        Your note
        <textarea
          dir="auto"
          rows={3}
          value={draft.text}
          onInput={(event) => change({ text: event.currentTarget.value })}
          onKeyDown={(event) =>
            event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.form?.requestSubmit()
          }
        />
      </label>
      <label>
        Tags, with commas between them
        <input dir="auto" value={draft.tags} onInput={(event) => change({ tags: event.currentTarget.value })} />
      </label>
      <div class="row">
        {status.value?.fields.tag
          ?.filter((tag) => !tags.includes(tag))
          .slice(0, 30)
          .map((tag) => (
            <Button key={tag} class="quiet" onClick={() => change({ tags: [...tags, tag].join(", ") })}>
              + <bdi>{tag}</bdi>
            </Button>
          ))}
      </div>
    </Dialog>
  );
}
