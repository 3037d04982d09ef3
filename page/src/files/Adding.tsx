import { useRef, useState } from "preact/hooks";
import { answer, api } from "../api";
import { status } from "../archive";
import { baseName, counted, languageName } from "../format";
import { Button, Select } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { Pending, useResource } from "../parts/resource";
import { started } from "./jobs";
import { language, upload } from "./sending";

const MORE_LANGUAGES = "am bn fa hi id ja ko ln mg pl sn tr uk ur vi yo zh".split(" ");

export function Adding() {
  const [files, folder] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)];
  const [isBrowsing, setBrowsing] = useState(false);
  const codes = [...new Set([...(status.value?.profiles ?? []), ...MORE_LANGUAGES])];
  const languages = codes
    .map((code): [string, string] => [code, languageName(code)])
    .sort((a, b) => a[1].localeCompare(b[1]));
  const hasRoots = Boolean(status.value?.roots.length);

  function send(event: Event) {
    const input = event.currentTarget as HTMLInputElement;
    upload([...(input.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
    input.value = "";
  }

  return (
    <section class="card drop">
      <h2>Drop recordings, transcripts, documents or folders here</h2>
      <p class="soft">
        They are copied into the archive.
        {!hasRoots && (
          <>
            {" To index folders where they lie, start raadi with "}
            <code>raadi serve FOLDER</code>
          </>
        )}
      </p>
      <div class="row">
        <Select
          label="Language of the files"
          options={[["", "Detect the language"], ...languages]}
          value={language.value}
          onChange={(code) => {
            language.value = code;
          }}
        />
        <Button class="primary" onClick={() => files.current?.click()}>
          Choose files
        </Button>
        <Button onClick={() => folder.current?.click()}>Choose a folder</Button>
        {hasRoots && <Button onClick={() => setBrowsing(true)}>Index a folder where it lies</Button>}
        <input ref={files} id="files" type="file" multiple hidden onChange={send} />
        <input ref={folder} id="folder" type="file" hidden onChange={send} {...{ webkitdirectory: true }} />
      </div>
      {isBrowsing && <Folders onClose={() => setBrowsing(false)} />}
    </section>
  );
}

function Folders({ onClose }: { onClose: () => void }) {
  const roots = status.value?.roots ?? [];
  const [path, setPath] = useState(roots.length === 1 ? (roots[0] ?? "") : "");
  const listing = useResource(path, (signal) =>
    answer(api.GET("/api/folders", { params: { query: { path } }, signal })),
  );
  const index = () => started(answer(api.POST("/api/folders", { body: { folder: path, language: language.value } })));
  const folder = listing.data;
  return (
    <Dialog
      title="Index a folder where it lies"
      action={path ? ["Index this folder", index] : undefined}
      onClose={onClose}
    >
      <p>
        <bdi>{path}</bdi>
        {folder?.path && (
          <span class="soft">{` · ${counted(folder.files, "file")}, ${counted(folder.folders.length, "folder")}`}</span>
        )}
      </p>
      <Pending of={listing} />
      <div class="folders">
        <Button
          class="quiet"
          isDisabled={!path || (!folder?.parent && roots.length === 1)}
          onClick={() => setPath(folder?.parent ?? "")}
        >
          ↑ Up
        </Button>
        {folder?.folders.map((inner) => (
          <Button key={inner} class="quiet" onClick={() => setPath(inner)}>
            <bdi>{folder.path ? baseName(inner) : inner}</bdi>
          </Button>
        ))}
      </div>
    </Dialog>
  );
}
