import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { answer, api } from "../api";
import { changed } from "../archive";
import { Button } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import type { Tape } from "./tape";

const USUAL = ["title", "date", "identifier"];

export function Fields({ fields }: { fields: Record<string, string> }) {
  const shown = Object.entries(fields).filter(([name]) => name !== "title");
  if (!shown.length) return null;
  return (
    <dl class="fields">
      {shown.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd dir="auto">{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function EditFields({ tape, fields }: { tape: Tape; fields: Record<string, string> }) {
  const [isOpen, setOpen] = useState(false);

  async function save(form: FormData) {
    const given = Object.fromEntries(form) as Record<string, string>;
    const { "=name": added = "", "=value": value = "", ...rest } = given;
    if (value.trim() && !added.trim()) throw new Error("The new field needs a name.");
    const edits = Object.entries({ ...rest, ...(added.trim() && { [added]: value }) }).filter(
      ([name, own]) => own !== (fields[name] ?? ""),
    );
    const metadata = await answer(
      api.PATCH("/api/files/{file}/metadata", { params: tape.params, body: Object.fromEntries(edits) }),
    );
    tape.whole.value &&= { ...tape.whole.value, metadata };
    changed("lists");
  }

  return (
    <>
      <Button onClick={() => setOpen(true)}>Edit details</Button>
      {isOpen && (
        <Dialog title="Details" action={["Save", save]} onClose={() => setOpen(false)}>
          {[...new Set([...USUAL, ...Object.keys(fields)])].map((name) => (
            <label key={name} class="field">
              {name} <input name={name} dir="auto" defaultValue={fields[name]} />
            </label>
          ))}
          <div class="row labelled">
            <label>
              Another field <input name="=name" dir="auto" />
            </label>
            <label>
              Its value <input name="=value" dir="auto" />
            </label>
          </div>
          <p class="soft">These are kept in the archive. The file itself is not changed.</p>
        </Dialog>
      )}
    </>
  );
}
