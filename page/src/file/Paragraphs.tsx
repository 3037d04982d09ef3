// Text that has no times: a document, or what a transcript has besides its speech.

import { useEffect, useMemo } from "preact/hooks";
import { address, remember, remembered } from "../address";
import { answer, api, type Hit, type Note, type Segment } from "../api";
import { languageTag } from "../format";
import { Remark } from "../notes/Remark";
import { useGloss } from "../parts/gloss";
import { Marked } from "../parts/Marked";
import { paneNamed } from "../parts/Pane";
import { useResource } from "../parts/resource";
import { reveal, Windowed } from "../parts/Windowed";
import type { Desk } from "./desk";

type Range = [number, number];
type Laid = { segment: Segment; marks: Range[]; notes: Note[]; isHere: boolean };

export function Paragraphs({
  desk,
  segments,
  hits,
  place,
}: {
  desk: Desk;
  segments: Segment[];
  hits?: Hit[];
  place: string;
}) {
  const { passage = "", page, note } = address.value;
  const notes = desk.notes.value;
  // A bookmark outlives its passage when the file changes, and then its page must do.
  const asked = useResource(passage, async (signal) =>
    passage ? answer(api.GET("/api/passages/{passage}", { params: { path: { passage } }, signal })) : undefined,
  );
  const laid = useMemo(() => lay(segments, hits ?? [], asked.data, notes), [segments, hits, asked.data, notes]);
  const isAlone = !desk.tape.rows.value.length;
  const isWanted = (own: Laid) =>
    note
      ? own.notes.some(({ number }) => number === Number(note))
      : asked.data
        ? own.isHere
        : own.segment.page === Number(page);
  const target = asked.isLoading || !hits ? -1 : laid.findIndex(isWanted);
  const marked = laid.findIndex((own) => own.isHere && own.marks.length);

  useEffect(() => {
    const pane = paneNamed("file");
    if (!pane || target < 0 || !isAlone || remembered("arrived") === place) return;
    remember("arrived", place);
    reveal(pane, note || marked < 0 ? target : marked);
  }, [target, marked, note, isAlone, place]);

  const paragraph = (own: Laid, index: number) => (
    <Paragraph
      key={index}
      desk={desk}
      own={own}
      index={index}
      isNewPage={own.segment.page !== segments[index - 1]?.page}
    />
  );
  return (
    <article class="card document">
      {isAlone ? (
        <Windowed items={laid} height={90} keyOf={(_, index) => index}>
          {paragraph}
        </Windowed>
      ) : (
        laid.map(paragraph)
      )}
    </article>
  );
}

function Paragraph({ desk, own, index, isNewPage }: { desk: Desk; own: Laid; index: number; isNewPage: boolean }) {
  const { text, language, page, speaker } = own.segment;
  const glosses = useGloss(text, language, desk.isGlossed.value);
  return (
    <>
      {page && isNewPage && <h2>Page {page}</h2>}
      <p class={own.isHere ? "here" : undefined} dir="auto" lang={languageTag(language)}>
        {speaker && <b>{speaker}: </b>}
        <span data-paragraph={index}>
          <Marked text={text} marks={own.marks} glosses={glosses} />
        </span>
      </p>
      {own.notes.map((note) => (
        <Remark key={note.number} note={note} />
      ))}
    </>
  );
}

/** Find the hits and the notes in the text, by their words. */
function lay(segments: Segment[], hits: Hit[], passage: Hit | undefined, notes: Note[]): Laid[] {
  const laid = segments.map((segment): Laid => ({ segment, marks: [], notes: [], isHere: false }));
  const flat = (text: string) => text.replaceAll("\n", " ");
  const whole = flat(segments.map((segment) => segment.text).join(" "));
  const begins = [0];
  for (const { text } of segments) begins.push((begins.at(-1) ?? 0) + text.length + 1);
  const points = (text: string, at: number) => [...text.slice(0, Math.max(at, 0))].length;
  const pageBegin = (page: number | null) => begins[segments.findIndex((segment) => segment.page === page)] ?? 0;

  /** The paragraphs that share some of a range, each with its part. */
  function* within(begin: number, end: number): Generator<[Laid, Range]> {
    for (let place = begins.findLastIndex((own) => own <= begin); begin >= 0 && (begins[place] ?? end) < end; place++) {
      const [own, offset] = [laid[place], begins[place] ?? 0];
      if (own) yield [own, [points(own.segment.text, begin - offset), points(own.segment.text, end - offset)]];
    }
  }

  for (const hit of [...hits, ...(passage ? [passage] : [])].filter(({ at }) => at === null)) {
    const [begin, text] = [whole.indexOf(flat(hit.text), pageBegin(hit.page)), [...hit.text]];
    const offset = (point: number) => begin + text.slice(0, point).join("").length;
    if (begin < 0) continue;
    for (const [own] of hit === passage ? within(begin, begin + hit.text.length) : []) own.isHere = true;
    for (const [from, to] of hit.marks)
      for (const [own, range] of within(offset(from), offset(to))) own.marks.push(range);
  }
  for (const note of notes.filter(({ start }) => start === null)) {
    const inContext = whole.indexOf(flat(note.before + note.words));
    const begin = inContext < 0 ? whole.indexOf(flat(note.words)) : inContext + note.before.length;
    const parts = [...within(begin, begin + note.words.length)];
    for (const [own, range] of parts) own.marks.push(range);
    (parts.at(-1)?.[0] ?? laid.find(({ segment }) => segment.page === note.page) ?? laid[0])?.notes.push(note);
  }
  return laid;
}
