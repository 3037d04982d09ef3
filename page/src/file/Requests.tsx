// The dialogs that are opened on some words.

import { answer, api, download, type Schema, url } from "../api";
import { addNote, NoteDialog } from "../notes/Remark";
import { copy } from "../notice";
import { Button } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { Pending, useResource } from "../parts/resource";
import type { Desk } from "./desk";
import { inTurn } from "./drafts";
import { playIn } from "./editing";
import { SpeakerDialog } from "./Speakers";
import type { Tape } from "./tape";

export function Requests({ desk }: { desk: Desk }) {
  const [{ tape }, request] = [desk, desk.request.value];
  const close = () => desk.ask(undefined);
  if (!request) return null;
  if ("speakerOf" in request) return <SpeakerDialog tape={tape} row={request.speakerOf} onClose={close} />;
  if ("quote" in request) return <Quotation tape={tape} selection={request.quote} onClose={close} />;
  return (
    <NoteDialog
      id={`${tape.file} ${request.note.words}`}
      words={request.note.words ?? ""}
      onSave={async (written) => {
        await inTurn(() => addNote(tape.file, request.note, written));
        getSelection()?.removeAllRanges();
      }}
      onClose={close}
    />
  );
}

function Quotation({ tape, selection, onClose }: { tape: Tape; selection: Schema["Selection"]; onClose: () => void }) {
  const cited = useResource(selection, () =>
    inTurn(() => answer(api.POST("/api/files/{file}/citation", { params: tape.params, body: selection }))),
  );
  const { text, link, start, end } = cited.data ?? {};
  return (
    <Dialog title="Quotation" onClose={onClose}>
      <Pending of={cited} />
      {text && link && (
        <>
          <div id="citation">
            <blockquote>{text.slice(0, text.lastIndexOf("\n") + 1)}</blockquote>
            <p dir="ltr">{text.slice(text.lastIndexOf("\n") + 1)}</p>
          </div>
          <div class="row">
            <Button class="primary" onClick={() => copy(text, "Copied the quotation.")}>
              Copy
            </Button>
            <Button onClick={() => copy(link, "Copied the link.")}>Copy the link</Button>
            {tape.whole.value?.kind === "recording" && start != null && end != null && (
              <>
                <Button onClick={() => playIn(tape, start, end)}>Play</Button>
                <Button onClick={() => download(url(`files/${tape.file}/clip`, { start, end }))}>Save the clip</Button>
              </>
            )}
          </div>
        </>
      )}
    </Dialog>
  );
}
