// One open file: its text, and the steps that can be undone in it.

import { computed, signal } from "@preact/signals";
import { answer, api, ofFile, type Schema } from "../api";
import { inOrder, type Row, rowsOf } from "./rows";

/** Corrections that were made in one go, or another change with its own way back. */
export type Step =
  { key?: string; corrections: number[]; start: number; end: number } | { undo: () => Promise<unknown> };

export class Tape {
  readonly whole = signal<Schema["WholeFile"] | undefined>(undefined);
  readonly rows = signal<Row[]>([]);
  readonly steps = signal<Step[]>([]);
  readonly byKey = computed(() => new Map(this.rows.value.map((row) => [row.key, row])));

  private static readonly recent = new Map<string, Tape>();

  /** The same one while it is among the last few, so that Back finds its steps. */
  static of(file: string, name?: string): Tape {
    const id = `${file} ${name ?? ""}`;
    const tape = Tape.recent.get(id) ?? new Tape(file, name);
    Tape.recent.delete(id);
    Tape.recent.set(id, tape);
    for (const old of [...Tape.recent.keys()].slice(0, -4)) Tape.recent.delete(old);
    return tape;
  }

  private constructor(
    readonly file: string,
    readonly name?: string,
  ) {}

  get params() {
    return ofFile(this.file);
  }

  async load(): Promise<void> {
    const whole = await answer(
      api.GET("/api/files/{file}", { params: { ...this.params, query: { name: this.name } } }),
    );
    this.rows.value = rowsOf(whole);
    this.whole.value = { ...whole, segments: whole.segments.filter((segment) => segment.start === null) };
  }

  /** Read a span of time again, and return its rows. */
  async reread(start: number, end: number): Promise<Row[]> {
    const params = { ...this.params, query: { start, end, name: this.name } };
    const fresh = rowsOf(await answer(api.GET("/api/files/{file}/segments", { params })));
    this.exchange((row) => row.start <= end && start <= row.end, fresh);
    return fresh;
  }

  exchange(isOld: (row: Row) => boolean, fresh: Row[]): void {
    const rows = this.rows.peek();
    const place = Math.max(rows.findIndex(isOld), 0);
    this.rows.value = inOrder(rows.filter((row) => !isOld(row)).toSpliced(place, 0, ...fresh));
  }

  push(step: Step): void {
    this.steps.value = [...this.steps.peek(), step];
  }

  /** Saves with the same key that follow one another are one step. */
  note(rows: Row[], key?: string): void {
    const [steps, last] = [this.steps.peek(), this.steps.peek().at(-1)];
    const earlier = key && last && "key" in last && last.key === key ? last.corrections : [];
    const corrections = [...earlier, ...rows.map((row) => row.correction ?? 0)];
    const step = { key, corrections, start: rows[0]?.start ?? 0, end: rows.at(-1)?.end ?? 0 };
    this.steps.value = [...(earlier.length ? steps.slice(0, -1) : steps), step];
  }
}
