// The view of one recording or document.

import { useEffect, useMemo } from "preact/hooks";
import { address, link, remember, remembered } from "../address";
import { answer, api, download, type Schema, url } from "../api";
import { shortPath, versions } from "../archive";
import { Unplaced } from "../files/Unplaced";
import { stateNote, Upkeep } from "../files/Upkeep";
import { clock, languageName, languageTag, titleOf } from "../format";
import { copy } from "../notice";
import { Button, Facts } from "../parts/controls";
import { canGloss } from "../parts/gloss";
import { Menu } from "../parts/Menu";
import { useRestoredScroll } from "../parts/Pane";
import { Pending, useResource } from "../parts/resource";
import { Picture } from "../player/Picture";
import { LEAD, player } from "../player/playback";
import { Desk } from "./desk";
import { inTurn } from "./drafts";
import { matchesOf, useHitsIn } from "./found";
import { EditFields, Fields } from "./Metadata";
import { Overview } from "./Overview";
import { Paragraphs } from "./Paragraphs";
import { Requests } from "./Requests";
import { isGap, MAIN } from "./rows";
import { Speakers } from "./Speakers";
import { Tools } from "./Tools";
import { showTime, Transcript } from "./Transcript";
import { Tape } from "./tape";

const READABLE = { docx: "Word (DOCX)", readable: "Readable text" };
const TIMED = {
  txt: "Plain lines",
  srt: "SRT",
  vtt: "WebVTT",
  eaf: "ELAN",
  textgrid: "TextGrid",
  ctm: "CTM",
  rttm: "RTTM",
  json: "JSON",
};

/** `place` stands for the address's part about the file. */
export function FileView({ file, name, place }: { file: string; name?: string; place: string }) {
  const desk = useMemo(() => new Desk(Tape.of(file, name)), [file, name]);
  const { tape } = desk;
  const loading = useResource(versions.texts.value, () => inTurn(() => tape.load()));
  const whole = loading.error ? undefined : tape.whole.value;
  const hits = useHitsIn(whole?.path, name);
  const notes = useResource([versions.notes.value, versions.texts.value], (signal) =>
    answer(api.GET("/api/notes", { params: { query: { file } }, signal })),
  );
  useRestoredScroll("file", Boolean(whole));

  useEffect(() => {
    desk.notes.value = notes.data?.filter((note) => !name || note.name === name) ?? [];
    desk.matches.value = matchesOf(hits ?? []);
  }, [desk, name, notes.data, hits]);
  usePlayer(desk, whole, place);

  if (!whole) return <Pending of={loading} />;
  const [language, note] = [languageTag(whole.language), stateNote(whole)];
  const isTimed = tape.rows.value.length > 0;
  return (
    <>
      {whole.has_picture && <Picture file={file} />}
      <h1>
        <bdi>{name ?? titleOf(whole)}</bdi>
      </h1>
      <Facts
        of={[
          shortPath(whole.path),
          whole.duration && clock(whole.duration),
          language && languageName(language),
          whole.origin && `text from ${whole.origin}`,
        ]}
      />
      {note && <p class="bad">{note}</p>}
      <Fields fields={whole.metadata} />
      <Toolbar desk={desk} whole={whole} />
      {isTimed && <Speakers desk={desk} />}
      <Unplaced path={whole.path} />
      {(isTimed || whole.segments.length > 0) && <Overview tape={tape} />}
      {isTimed && <Transcript desk={desk} />}
      {whole.segments.length > 0 && <Paragraphs desk={desk} segments={whole.segments} hits={hits} place={place} />}
      <Tools desk={desk} />
      <Requests desk={desk} />
    </>
  );
}

/** Give the player this recording, and go to the moment that the address names, once. */
function usePlayer(desk: Desk, whole: Schema["WholeFile"] | undefined, place: string): void {
  const { file } = desk.tape;
  const [rows, matches, playing] = [desk.tape.rows.value, desk.matches.value, player.recording.value?.file];
  const asked = address.value;

  useEffect(() => {
    if (!whole) return;
    document.title = `${titleOf(whole)} · raadi`;
    if (whole.kind === "recording") player.open({ file, title: titleOf(whole), duration: whole.duration });
  }, [file, whole]);

  useEffect(() => {
    if (playing !== file || !whole) return;
    const markers = whole.markers.map(({ start, text }): [number, string] => [start ?? 0, text]);
    player.overlay.value = { hits: matches.map(({ at }) => at), markers, turns: rows, gaps: rows.filter(isGap) };
  }, [file, whole, rows, matches, playing]);

  useEffect(() => {
    const [start, end] = [Number(asked.t), Number(asked.end)];
    desk.quoted.value = start < end ? [{ start, end }] : [];
    if (!whole || !asked.t || Number.isNaN(start) || remembered("arrived") === place) return;
    remember("arrived", place);
    const ahead = player.time.peek() - start;
    const isHearingIt = player.isPlaying.peek() && -2 < ahead && ahead < 30;
    if (whole.kind === "recording" && !isHearingIt) player.seek(start - (start < end ? 0 : LEAD));
    desk.chosen = desk.rowAt(start);
    showTime(desk, start);
  }, [desk, whole, asked, place]);
}

function Toolbar({ desk, whole }: { desk: Desk; whole: Schema["WholeFile"] }) {
  const { tape } = desk;
  const [{ file, name }, tiers, columns] = [tape, desk.tiers.value, desk.columns.value];
  const formats = { ...READABLE, ...(tiers.length ? TIMED : {}) };
  const tier = tiers.length > 1 && columns.length === 1 ? columns[0] : undefined;
  const { page } = address.value;

  function copyLink() {
    const moment = new URL(link({ file, name, t: (player.time.peek() + LEAD).toFixed(1) }), location.href);
    return copy(moment.href, `Copied a link to ${clock(player.time.peek())}.`);
  }

  function toggle(own: string) {
    desk.choices.value = { ...desk.choices.value, [own]: !columns.includes(own) };
  }

  return (
    <div class="row tools">
      {whole.kind === "recording" && <Button onClick={copyLink}>Copy a link to this moment</Button>}
      {(tiers.length > 0 || whole.segments.length > 0) && (
        <Menu
          label="Save as"
          items={Object.entries(formats).map(([format, label]) => [
            label,
            () => inTurn(() => download(url(`files/${file}/transcript`, { format, name, tier }))),
          ])}
        />
      )}
      {["recording", "document"].includes(whole.kind) && <EditFields tape={tape} fields={whole.metadata} />}
      {[...tape.rows.value, ...whole.segments].some((segment) => canGloss(segment.language)) && (
        <Button
          title="Word by word, not a translation"
          isPressed={desk.isGlossed.value}
          onClick={() => {
            desk.isGlossed.value = !desk.isGlossed.value;
          }}
        >
          Gloss
        </Button>
      )}
      <Upkeep file={whole} />
      {whole.kind !== "other" && (
        <a
          href={`${url(`files/${file}/original`)}${page ? `#page=${Number(page)}` : ""}`}
          target="_blank"
          rel="noopener"
        >
          The file itself
        </a>
      )}
      {tiers.length > 1 &&
        tiers.map((own) => (
          <label key={own} class="concept">
            <input type="checkbox" checked={columns.includes(own)} onChange={() => toggle(own)} />
            <bdi>{own === MAIN ? "Transcript" : own}</bdi>
          </label>
        ))}
    </div>
  );
}
