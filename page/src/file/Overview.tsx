import { useState } from "preact/hooks";
import { beside, link } from "../address";
import { answer, api, type Schema } from "../api";
import { versions } from "../archive";
import { clock } from "../format";
import { Pending, useResource } from "../parts/resource";
import { playIn } from "./editing";
import type { Tape } from "./tape";

export function Overview({ tape }: { tape: Tape }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="card overview" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{tape.rows.value.length ? "What is on this tape?" : "What is in this document?"}</summary>
      {isOpen && <Contents tape={tape} />}
    </details>
  );
}

function Contents({ tape }: { tape: Tape }) {
  const { file, name } = tape;
  const overview = useResource(versions.lists.value, (signal) =>
    answer(api.GET("/api/files/{file}/overview", { params: { ...tape.params, query: { name } }, signal })),
  );
  const { chapters = [], names = [], subjects = [] } = overview.data ?? {};

  const mentions = (heading: string, own: Schema["Subject"][]) =>
    own.length > 0 && (
      <p class="row">
        <span class="soft">{heading}</span>
        {own.map(({ text, count, at }) => (
          <a
            key={text}
            class="tag"
            href={
              at === null
                ? link({ view: "find", q: text, folder: tape.whole.value?.path })
                : beside({ file, name, t: at })
            }
            onClick={() => at !== null && playIn(tape, at - 1)}
          >
            <bdi>{text}</bdi> {count}
          </a>
        ))}
      </p>
    );

  return (
    <>
      <Pending of={overview} />
      {chapters.map(({ start, terms, opening }) => (
        <div key={start} class="hit">
          <a class="said" href={beside({ file, name, t: start })} onClick={() => playIn(tape, start)}>
            <span class="place">{clock(start)}</span>
            <span dir="auto">
              <b>{terms.join(", ")}</b> <span class="soft">“{opening}”</span>
            </span>
          </a>
        </div>
      ))}
      {mentions("Names", names)}
      {mentions("Subjects", subjects)}
      {overview.data && !(chapters.length + names.length + subjects.length) && (
        <p class="soft">It is too short to tell.</p>
      )}
    </>
  );
}
