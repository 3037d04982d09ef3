// Retrying and removing one file.

import { useState } from "preact/hooks";
import { address, go } from "../address";
import { answer, api, ofFile, type Schema } from "../api";
import { changed, shortPath, status } from "../archive";
import { baseName } from "../format";
import { notify, sentence } from "../notice";
import { Button } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { player } from "../player/playback";
import { started } from "./jobs";

export const STATES = {
  failed: "Failed",
  waiting: "Waiting",
  unread: "Not read",
  offline: "Out of reach",
  indexed: "Indexed",
};

export function stateNote({ note, state }: Schema["File"]): string | undefined {
  if (note) return sentence(note);
  if (state === "waiting") return "It is waiting to be transcribed.";
  return state === "offline" ? "The file is out of reach. Its text can still be searched and read." : undefined;
}

export function Upkeep({ file, isQuiet }: { file: Schema["File"]; isQuiet?: boolean }) {
  const [isRemoving, setRemoving] = useState(false);
  const [name, look] = [baseName(file.path), isQuiet ? "quiet" : undefined];
  const isUpload = shortPath(file.path).startsWith("uploads") && file.path.startsWith(status.value?.archive ?? "");

  async function retry() {
    await started(answer(api.POST("/api/files/{file}/retry", { params: ofFile(file.file) })));
    notify(`${name} is being read again.`);
  }

  async function remove(form: FormData) {
    const query = { forget: form.has("forget") };
    await answer(api.DELETE("/api/files/{file}", { params: { ...ofFile(file.file), query } }));
    if (player.recording.peek()?.file === file.file) player.close();
    if (address.peek().file) go({ view: "files" });
    changed("lists", "notes");
    notify(`${name} is ${query.forget ? "erased from" : "taken out of"} the archive.`);
  }

  return (
    <>
      {file.state !== "indexed" && (
        <Button class={look} label={`Retry ${name}`} onClick={retry}>
          Retry
        </Button>
      )}
      <Button class={look} label={`Remove ${name}`} onClick={() => setRemoving(true)}>
        Remove
      </Button>
      {isRemoving && (
        <Dialog title="Remove this file?" action={["Remove", remove]} onClose={() => setRemoving(false)}>
          <p>
            <bdi>{shortPath(file.path)}</bdi> will no longer be searched. Its words, corrections and notes are kept, in
            case you add it again.
          </p>
          <label>
            <input type="checkbox" name="forget" /> Erase those too
            {isUpload && ", and delete the copy that was uploaded"}. That cannot be undone.
          </label>
        </Dialog>
      )}
    </>
  );
}
