import { computed } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { clock, languageTag, letters } from "../format";
import { Remark } from "../notes/Remark";
import { Button } from "../parts/controls";
import { useGloss } from "../parts/gloss";
import { player } from "../player/playback";
import type { Desk } from "./desk";
import { draftId, drafts, openDraft } from "./drafts";
import { Editor } from "./Editor";
import { openRow, playIn, undo } from "./editing";
import { DOUBTFUL, isGap, MAIN, type Row, tierOf, wordsOf } from "./rows";
import type { Tape } from "./tape";
import { whenFree } from "./typeahead";

/** The row may have changed by the time that a split or a join has ended. */
function edit(tape: Tape, row: Row, offset?: number): void {
  whenFree(() => openRow(tape, tape.byKey.peek().get(row.key) ?? row, offset));
}

export function RowView({ desk, row, isNewTurn }: { desk: Desk; row: Row; isNewTurn: boolean }) {
  const { tape } = desk;
  const id = draftId(tape, row);
  const draft = useMemo(() => computed(() => drafts.value[id]), [id]).value;
  const isOpen = useMemo(() => computed(() => openDraft.value === id), [id]).value;
  const notes = desk.notes.value.filter((note) => desk.noteRows.value.get(note.number) === row.key);
  const time = clock(row.start);

  function play() {
    desk.chosen = row;
    playIn(tape, row.start);
  }

  return (
    <div class={`segment${row.correction ? " corrected" : ""}${isGap(row) ? " gap" : ""}`}>
      <Button class="quiet time" label={`Play from ${time}`} plays onClick={play}>
        {time}
      </Button>
      <div>
        {row.speaker && isNewTurn && (
          <Button
            class={`quiet who speaker-${desk.colours.value.get(row.speaker)}`}
            title="Change the speaker"
            onClick={() => desk.ask({ speakerOf: row })}
          >
            <bdi>{row.speaker}</bdi>
          </Button>
        )}
        {isOpen && draft ? (
          <Editor tape={tape} draft={draft} />
        ) : draft && draft.text !== row.text ? (
          <p class="draft" dir="auto">
            {draft.text}
          </p>
        ) : (
          <Words desk={desk} row={row} />
        )}
        {notes.map((note) => (
          <Remark key={note.number} note={note} />
        ))}
      </div>
      <div class="actions">
        {row.correction && (
          <Button class="quiet" label={`Undo the change at ${time}`} onClick={() => undo(tape, row)}>
            Undo
          </Button>
        )}
        <Button
          class="quiet edit"
          label={`Edit the text at ${time}${row.tier ? ` in ${row.tier}` : ""}`}
          plays
          onClick={() => edit(tape, row)}
        >
          Edit
        </Button>
      </div>
    </div>
  );
}

function Words({ desk, row }: { desk: Desk; row: Row }) {
  const { tape } = desk;
  const words = useMemo(() => wordsOf(row), [row]);
  const heard = useMemo(
    () =>
      computed(() => {
        const time = player.recording.value?.file === tape.file ? player.time.value : -1;
        return row.start <= time && time < row.end ? words.findLastIndex((word) => word.start <= time + 0.02) : -1;
      }),
    [tape, row, words],
  ).value;
  const gloss = useGloss(row.text, row.language, desk.isGlossed.value);
  const meanings = new Map(
    gloss?.map(([begin, , meaning]) => [[...row.text].slice(0, begin).join("").length, meaning]),
  );
  const isOwn = (span: { tier?: string | null; start: number | null; end: number | null }) =>
    (span.start ?? Infinity) <= row.end && row.start <= (span.end ?? 0) && (span.tier ?? tierOf(row)) === tierOf(row);
  const matches = desk.matches.value.filter((match) => isOwn({ ...match, tier: match.tier ?? MAIN }));
  const quoted = desk.quoted.value.filter(isOwn);
  const noted = desk.notes.value
    .filter(isOwn)
    .map((note) => ({ ...note, words: new Set(note.words.split(/\s+/).map(letters)) }));

  function onClick(event: MouseEvent) {
    if (!getSelection()?.isCollapsed) return;
    const word = words[Number((event.target as HTMLElement).dataset.word)];
    desk.chosen = row;
    if (openDraft.peek() || !row.text) edit(tape, row, word?.until);
    else if (word) playIn(tape, word.start);
  }

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the buttons beside it play and edit from the keyboard
    <p
      dir="auto"
      lang={languageTag(row.language)}
      data-key={row.key}
      data-empty={isGap(row) ? "Speech that got no words" : "Deleted"}
      onClick={onClick}
    >
      {words.flatMap(({ text, start, end, probability, begin, until }, place) => {
        const covers = (span: { start: number | null; end: number | null }) =>
          (span.start ?? 0) <= (start + end) / 2 && (start + end) / 2 <= (span.end ?? 0);
        // Words' times may overlap, so time alone would mark a neighbour.
        const holds = (span: { start: number | null; end: number | null; words: Set<string> }) =>
          covers(span) && span.words.has(letters(text));
        const looks = [
          "word",
          probability < DOUBTFUL && "unsure",
          (noted.some(holds) || quoted.some(covers)) && "noted",
          matches.some(holds) && "found",
          place === heard && "now",
        ];
        return [
          row.text.slice(words[place - 1]?.until ?? 0, begin),
          <span
            key={begin}
            class={looks.filter(Boolean).join(" ")}
            data-word={place}
            data-gloss={[...meanings].find(([at]) => begin <= at && at < until)?.[1]}
          >
            {text}
          </span>,
        ];
      })}
    </p>
  );
}
