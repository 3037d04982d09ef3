// What has been typed in a transcript, until the server has it. A draft outlives the view, and a reload.

import { signal } from "@preact/signals";
import { answer, api, Failure } from "../api";
import { keep, recall } from "../stored";
import { type Row, rowOf, seen } from "./rows";
import { Tape } from "./tape";

export type Draft = {
  file: string;
  name?: string;
  title: string;
  /** The row as it was last read or saved. Only that is ever overwritten. */
  row: Row;
  text: string;
  /** The text that needs no saving; null if any does. */
  saved: string | null;
  /** That of the last request, whose answer may never have come. */
  sent?: string;
  /** When the editor was last opened on it, and whether anything has been typed since. */
  opened?: number;
  isTyped?: boolean;
  cause?: string;
  /** What stands there now, if somebody else changed the row; null if nothing does. */
  theirs?: Row | null;
};

const [IDLE, RETRY] = [700, 3000]; // milliseconds

export const drafts = signal(recall<Record<string, Draft>>("drafts", {}));
/** The draft that has the editor. */
export const openDraft = signal<string | undefined>(undefined);
export const draftId = (tape: Tape, row: Row) => `${tape.file} ${row.key}`;
export const isUnsaved = (draft: Draft) => draft.text !== draft.saved || draft.sent !== undefined;

const timers = new Map<string, number>();
let queue: Promise<unknown> = Promise.resolve();

/** Changes, and the reads that follow them, reach the server one at a time and in order. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

export function setDraft(id: string, draft: Draft | undefined): void {
  const { [id]: _, ...others } = drafts.peek();
  const isNeeded = draft && (isUnsaved(draft) || openDraft.peek() === id);
  drafts.value = isNeeded ? { ...others, [id]: draft } : others;
  keep("drafts", Object.fromEntries(Object.entries(drafts.peek()).filter(([, own]) => isUnsaved(own))));
}

export function changeDraft(id: string, changes: Partial<Draft>): void {
  const draft = drafts.peek()[id];
  if (draft) setDraft(id, { ...draft, ...changes });
}

export function saveSoon(id: string, delay = IDLE): void {
  clearTimeout(timers.get(id));
  timers.set(id, setTimeout(save, delay, id));
}

/** Never fails: a draft that could not be saved says why, and stays. */
export function save(id: string): Promise<void> {
  clearTimeout(timers.get(id));
  return inTurn(async () => {
    const draft = drafts.peek()[id];
    if (!draft || !isUnsaved(draft) || draft.theirs !== undefined) return;
    try {
      await send(id, draft);
    } catch (error) {
      const isPassing = !(error instanceof Failure) || error.status === 0 || error.status >= 500;
      changeDraft(id, { cause: (error as Error).message, ...(isPassing ? {} : { sent: undefined }) });
      if (isPassing) saveSoon(id, RETRY);
    }
  });
}

async function send(id: string, draft: Draft): Promise<void> {
  const [tape, { text }] = [Tape.of(draft.file, draft.name), draft];
  if (draft.sent !== undefined) {
    // The last request may have been carried out.
    const now = await rowNow(tape, draft.row);
    if (now && now.correction !== draft.row.correction && isSame(now.text, draft.sent)) draft = { ...draft, row: now };
    changeDraft(id, { row: draft.row });
  }
  changeDraft(id, { sent: text });
  try {
    const body = { segment: seen(draft.row), text };
    const row = rowOf(await answer(api.POST("/api/files/{file}/corrections", { params: tape.params, body })));
    tape.exchange(({ key }) => key === draft.row.key, [row]);
    tape.note([row], `${row.key} ${draft.opened}`);
    changeDraft(id, { row, saved: text, sent: undefined, cause: undefined });
  } catch (error) {
    if (!(error instanceof Failure) || error.status !== 409) throw error;
    const theirs = (await rowNow(tape, draft.row)) ?? null;
    const settled = theirs && isSame(theirs.text, text) ? { row: theirs, saved: text } : { theirs };
    changeDraft(id, { ...settled, sent: undefined, cause: undefined });
  }
}

/** The row that has this one's place: in its own layer, or tier, and never in one beside it. */
async function rowNow(tape: Tape, old: Row): Promise<Row | undefined> {
  const near = await tape.reread(old.start, old.end);
  const overlap = (row: Row) => Math.min(row.end, old.end) - Math.max(row.start, old.start);
  const rivals = near.filter(
    (row) => row.tier === old.tier && (row.speaker === old.speaker || row.id === old.id) && overlap(row) > 0,
  );
  return near.find((row) => row.key === old.key) ?? rivals.sort((one, other) => overlap(other) - overlap(one))[0];
}

const tidied = (text: string) => text.normalize().trim().replace(/\s+/g, " ");
const isSame = (one: string, other: string) => tidied(one) === tidied(other);

export function resumeDrafts(): void {
  for (const id of Object.keys(drafts.peek())) save(id);
  addEventListener("beforeunload", (event) => Object.values(drafts.peek()).some(isUnsaved) && event.preventDefault());
}
