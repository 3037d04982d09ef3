// Notes, gathered across tapes.

import { address, beside, go, link, listPart } from "../address";
import { answer, api, download, url } from "../api";
import { shortPath, status, versions } from "../archive";
import { counted } from "../format";
import { Button, Select, SourceHeading } from "../parts/controls";
import { useRestoredScroll } from "../parts/Pane";
import { Pending, useResource } from "../parts/resource";
import { Sift, sifted } from "../parts/Sift";
import { Windowed } from "../parts/Windowed";
import { Moment } from "../search/Moment";
import { Remark } from "./Remark";

export function Notes() {
  const { tag, filter } = address.value;
  const notes = useResource([tag, versions.notes.value, versions.lists.value], (signal) =>
    answer(api.GET("/api/notes", { params: { query: { tag } }, signal })),
  );
  useRestoredScroll("list", !notes.isLoading);
  const shown = sifted(notes.data ?? [], filter, (note) => [
    note.text,
    note.words,
    note.path,
    note.title,
    ...note.tags,
    ...note.speakers,
  ]);
  const tags = status.value?.fields.tag ?? [];
  return (
    <>
      <h1>Notes</h1>
      <div class="row">
        <Sift label="Filter the notes" />
        <Select
          label="Tag"
          options={[["", "All tags"], ...tags.map((own) => [own, own])]}
          value={tag}
          onChange={(tag) => go({ ...listPart(), tag })}
        />
        {tag && <a href={link({ where: [`tag=${tag}`] })}>Search within these</a>}
      </div>
      <Pending of={notes} />
      <p id="outcome" class="soft row spread" role="status">
        {notes.data &&
          (notes.data.length || tag
            ? counted(shown.length, "note")
            : "No notes yet. Select some words in a transcript or a document to make one.")}
        {Boolean(notes.data?.length) && (
          <Button class="quiet" onClick={() => download(url("notes", { tag, format: "csv" }))}>
            Save {tag ? "this tag’s" : "all"} as a spreadsheet
          </Button>
        )}
      </p>
      {shown.length > 0 && (
        <div class="card places">
          <Windowed items={shown} height={130} keyOf={(note) => note.number}>
            {(note, index) => {
              const source = {
                id: note.name ?? undefined,
                file: note.file ?? "",
                path: note.path,
                metadata: { title: note.title ?? "" },
              };
              return (
                <>
                  {note.file && note.path !== shown[index - 1]?.path && (
                    <SourceHeading source={source} href={beside({ file: note.file, name: note.name })} />
                  )}
                  <div class="hit">
                    {note.file ? (
                      <Moment
                        source={source}
                        spot={{
                          at: note.start,
                          page: note.page,
                          until: note.end ?? undefined,
                          more: { note: note.number },
                        }}
                      >
                        {note.speakers.length > 0 && <bdi class="soft">{`${note.speakers.join(", ")}: `}</bdi>}“
                        {note.words}”
                      </Moment>
                    ) : (
                      <p dir="auto">
                        “{note.words}” <span class="soft">{shortPath(note.path)} is no longer in the archive.</span>
                      </p>
                    )}
                    <Remark note={note} />
                  </div>
                </>
              );
            }}
          </Windowed>
        </div>
      )}
    </>
  );
}
