// What the editor does: open and leave rows, split and join them, name speakers, and undo.

import { signal } from "@preact/signals";
import { fileBeside, go } from "../address";
import { answer, api, type Schema } from "../api";
import { changed } from "../archive";
import { titleOf } from "../format";
import { notify } from "../notice";
import { paneNamed } from "../parts/Pane";
import { player } from "../player/playback";
import { changeDraft, draftId, drafts, inTurn, isUnsaved, openDraft, save, saveSoon, setDraft } from "./drafts";
import { DOUBTFUL, nameWritten, type Row, rowOf, seen, wordsIn } from "./rows";
import type { Tape } from "./tape";
import { holding } from "./typeahead";

const GONE = "That change is no longer there.";
const REPLAY_LEAD = 1; // seconds

/** Where the editor is to put its cursor or selection, once. */
export const cursor = signal<[number, number] | undefined>(undefined);
let textAtOpening = "";

export function openRow(tape: Tape, row: Row, begin = Infinity, end = begin): void {
  const id = draftId(tape, row);
  if (openDraft.peek() !== id) {
    closeRow();
    openDraft.value = id;
    const whole = tape.whole.peek();
    const draft = drafts.peek()[id] ?? {
      file: tape.file,
      name: tape.name,
      title: whole ? titleOf(whole) : "",
      row,
      text: row.text,
      saved: row.text,
    };
    setDraft(id, { ...draft, opened: performance.now(), isTyped: false });
    textAtOpening = row.text;
  }
  cursor.value = [begin, end];
}

/** With `confirm`, a row that was left unchanged is saved too: a person has checked its words. */
export function closeRow(confirm = false): void {
  const id = openDraft.peek();
  const draft = id && drafts.peek()[id];
  openDraft.value = undefined;
  if (!draft) return;
  const isChecked = draft.row.correction !== null && draft.row.words.every(([, , , probability]) => probability === 1);
  const isConfirming = confirm && !isChecked && draft.text !== "";
  changeDraft(id, isConfirming ? { saved: null } : {});
  if (!isConfirming && draft.text === textAtOpening && !isUnsaved(draft)) return;
  const written = nameWritten(textAtOpening, draft.text);
  save(id).then(() => {
    if (drafts.peek()[id]?.cause) return;
    changed("lists", "notes");
    const fix = () => go({ view: "replace", q: written?.name, heard: written?.heard, ...fileBeside() });
    if (written) notify(`“${written.heard}” is now “${written.name}”.`, { label: "Fix it everywhere", take: fix });
  });
}

export function type(text: string): void {
  const id = openDraft.peek();
  if (!id) return;
  changeDraft(id, { text, isTyped: true });
  saveSoon(id);
}

export const current = () => drafts.peek()[openDraft.peek() ?? ""];

export function neighbour(tape: Tape, row: Row, direction: 1 | -1): Row | undefined {
  const tier = tape.rows.peek().filter((other) => other.tier === row.tier);
  return tier[tier.findIndex((other) => other.key === row.key) + direction];
}

export function replay(tape: Tape, offset: number): void {
  const draft = current();
  if (!draft) return;
  const word = wordsIn(draft.row, draft.text).findLast(({ begin }) => begin <= offset);
  playIn(tape, Math.max((word?.start ?? draft.row.start) - REPLAY_LEAD, draft.row.start - 0.2));
}

export function playIn(tape: Tape, time: number, end?: number): void {
  const whole = tape.whole.peek();
  if (whole?.kind !== "recording") return;
  player.open({ file: tape.file, title: titleOf(whole), duration: whole.duration });
  player.play(time, end);
}

/** Select and play the next word that the recogniser doubted, after `offset` in a row. */
export function toDoubtful(tape: Tape, from: Row, offset: number): void {
  const rows = tape.rows.peek().filter((row) => row.tier === from.tier);
  for (const row of rows.slice(rows.findIndex(({ key }) => key === from.key))) {
    const words = wordsIn(row, drafts.peek()[draftId(tape, row)]?.text ?? row.text);
    const word = words.find(
      ({ probability, begin }) => probability < DOUBTFUL && (row.key !== from.key || begin >= offset),
    );
    if (word) {
      openRow(tape, row, word.begin, word.until - (word.text.match(/\p{P}+$/u)?.[0].length ?? 0));
      playIn(tape, word.start - REPLAY_LEAD, word.end + REPLAY_LEAD);
      return;
    }
  }
  notify("No doubtful word follows.");
}

/** `change` gets the saved rows, and gives the new ones and where the cursor goes in the last. */
function restructure(tape: Tape, rows: Row[], change: (saved: Row[]) => Promise<[Row[], number]>): Promise<void> {
  const [ids, opened] = [rows.map((row) => draftId(tape, row)), openDraft.peek()];
  return holding(async () => {
    await Promise.all(ids.map(save));
    if (ids.flatMap((id) => drafts.peek()[id] ?? []).some(isUnsaved)) return;
    await inTurn(async () => {
      const saved = rows.map((row) => drafts.peek()[draftId(tape, row)]?.row ?? tape.byKey.peek().get(row.key) ?? row);
      const [fresh, offset] = await change(saved);
      const target = openDraft.peek() === opened && fresh.at(-1);
      if (target) openDraft.value = undefined;
      for (const id of ids) setDraft(id, undefined);
      tape.exchange((row) => rows.some(({ key }) => key === row.key), fresh);
      tape.note(fresh);
      if (target) openRow(tape, target, offset);
    });
  });
}

export async function split(tape: Tape, offset: number): Promise<void> {
  const draft = current();
  if (!draft) return;
  const after = draft.text.slice(offset).normalize().trim().replace(/\s+/g, " ");
  await restructure(tape, [draft.row], async ([row = draft.row]) => {
    const body = { segment: seen(row), at: [...row.text].length - [...after].length };
    return [(await answer(api.POST("/api/files/{file}/split", { params: tape.params, body }))).map(rowOf), 0];
  });
}

export async function join(tape: Tape, direction: 1 | -1): Promise<void> {
  const row = current()?.row;
  const other = row && neighbour(tape, row, direction);
  if (!row || !other) return;
  await restructure(tape, direction > 0 ? [row, other] : [other, row], async ([first = row, second = row]) => {
    const joined = await answer(
      api.POST("/api/files/{file}/join", { params: tape.params, body: [seen(first), seen(second)] }),
    );
    return [[rowOf(joined)], joined.text.length - second.text.length];
  });
}

export async function nameSpeaker(tape: Tape, body: Schema["Naming"]): Promise<void> {
  await inTurn(async () => {
    const { number } = await answer(api.POST("/api/files/{file}/speakers", { params: tape.params, body }));
    tape.push({
      undo: () => answer(api.DELETE("/api/speaker-changes/{change}", { params: { path: { change: number } } })),
    });
    await tape.load();
  });
  changed("lists", "notes");
}

/** Take back the last step or, given a row, its last correction. */
export async function undo(tape: Tape, row?: Row): Promise<void> {
  if (openDraft.peek()) paneNamed("file")?.focus({ preventScroll: true });
  closeRow();
  await inTurn(async () => {
    const latest = row && tape.byKey.peek().get(row.key);
    const step = latest
      ? { corrections: [latest.correction], start: latest.start, end: latest.end }
      : tape.steps.peek().at(-1);
    if (!step) return notify("There is nothing to undo.");
    if ("undo" in step) {
      // It may have been undone elsewhere.
      await step.undo().catch((error) => (error.status === 404 ? notify(GONE) : Promise.reject(error)));
      await tape.load();
    } else {
      const made = () => tape.rows.peek().find((own) => own.correction && step.corrections.includes(own.correction));
      if (!made()) notify(GONE);
      for (let own = made(); own; own = made()) {
        const request = answer(api.POST("/api/files/{file}/undo", { params: tape.params, body: seen(own) }));
        await request.finally(() => tape.reread(Math.max(step.start - 30, 0), step.end + 30));
      }
    }
    tape.steps.value = tape.steps.peek().filter((other) => other !== step);
  });
  changed("lists", "notes");
}
