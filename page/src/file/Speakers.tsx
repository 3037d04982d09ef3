import { useState } from "preact/hooks";
import { answer, api } from "../api";
import { status, versions } from "../archive";
import { clock } from "../format";
import { Button, Choices } from "../parts/controls";
import { Dialog } from "../parts/Dialog";
import { useResource } from "../parts/resource";
import type { Desk } from "./desk";
import { nameSpeaker, playIn } from "./editing";
import type { Row } from "./rows";
import type { Tape } from "./tape";

/** A tape's speakers, each with the name that is offered for the voice. */
export function Speakers({ desk }: { desk: Desk }) {
  const { tape } = desk;
  const [renaming, setRenaming] = useState<string>();
  const { data } = useResource([...desk.colours.value.keys(), versions.texts.value], (signal) =>
    answer(api.GET("/api/files/{file}/speakers", { params: tape.params, signal })),
  );
  const speakers = data?.filter(({ name }) => desk.colours.value.has(name)) ?? [];
  return (
    <div class="row speakers">
      {speakers.map(({ name, seconds, at, suggestion, confidence }) => (
        <span key={name} class="concept">
          <Button
            class={`quiet who speaker-${desk.colours.value.get(name)}`}
            label={`Rename ${name}`}
            onClick={() => setRenaming(name)}
          >
            <bdi>{name}</bdi>
          </Button>
          <Button
            class="quiet soft"
            label={`Hear ${name}, who talks for ${clock(seconds)}`}
            plays
            onClick={() => playIn(tape, at ?? 0)}
          >
            {clock(seconds)}
          </Button>
          {suggestion && (
            <Button
              class="quiet"
              title={`${Math.round(100 * (confidence ?? 0))}% sure, by the voice`}
              onClick={() => nameSpeaker(tape, { speaker: name, name: suggestion })}
            >
              Accept <bdi>{suggestion}</bdi>
            </Button>
          )}
        </span>
      ))}
      {renaming && <SpeakerDialog tape={tape} speaker={renaming} onClose={() => setRenaming(undefined)} />}
    </div>
  );
}

const AUTOMATIC = /^(Speaker|Channel) \d+$/;

/** For one row, which may stand for all of its speaker's; or for a speaker. */
export function SpeakerDialog({
  tape,
  row,
  speaker = row?.speaker,
  onClose,
}: {
  tape: Tape;
  row?: Row;
  speaker?: string | null;
  onClose: () => void;
}) {
  const here = tape.rows.value.flatMap((own) => own.speaker ?? []);
  const known = status.value?.fields.speaker?.filter((name) => !AUTOMATIC.test(name)) ?? [];

  function save(form: FormData) {
    const name = String(form.get("name"));
    if (!row || form.get("extent") === "all") return nameSpeaker(tape, { speaker, name });
    // Somebody who talks at the same time keeps their words.
    const isOverlapped = tape.rows
      .peek()
      .some(
        (other) =>
          other.speaker && other.speaker !== speaker && other.start < row.end - 0.1 && row.start < other.end - 0.1,
      );
    return nameSpeaker(tape, { speaker: isOverlapped ? speaker : null, name, start: row.start, end: row.end });
  }

  return (
    <Dialog title="Who speaks?" action={["Save", save]} onClose={onClose}>
      <label>
        Name{" "}
        <input
          name="name"
          dir="auto"
          list="speakers"
          required
          maxLength={200}
          autocomplete="off"
          placeholder={speaker ?? ""}
        />
      </label>
      <Choices id="speakers" values={[...new Set([...here, ...known])]} />
      {row && speaker ? (
        <>
          <label>
            <input type="radio" name="extent" value="row" defaultChecked /> The passage at {clock(row.start)}
          </label>
          <label>
            <input type="radio" name="extent" value="all" /> All that <bdi>{speaker}</bdi> says on this tape
          </label>
        </>
      ) : (
        speaker && <p class="soft">Another speaker’s name makes the two one.</p>
      )}
    </Dialog>
  );
}
