// What one view of a file lays over its text.

import { computed, signal } from "@preact/signals";
import type { Note, Schema } from "../api";
import { coloursOf } from "../player/Timeline";
import { linesOf, MAIN, type Row, tierOf } from "./rows";
import type { Tape } from "./tape";

/** A hit on tape, with the letters of each of its matched words. */
export type Match = { at: number; start: number; end: number; tier: string | null; words: Set<string> };
export type Request = { quote: Schema["Selection"] } | { note: Schema["Selection"] } | { speakerOf: Row };

const FIRST_COLUMNS = 3;

export class Desk {
  readonly notes = signal<Note[]>([]);
  readonly matches = signal<Match[]>([]);
  /** The stretch that a link points to. */
  readonly quoted = signal<{ start: number; end: number }[]>([]);
  readonly isGlossed = signal(false);
  readonly isFollowing = signal(true);
  /** Whether each tier is shown, where the user has said. */
  readonly choices = signal<Record<string, boolean>>({});
  /** The dialog that is open. */
  readonly request = signal<Request | undefined>(undefined);
  /** The row that was last clicked, which tells which of several at one time is meant. */
  chosen?: Row;

  constructor(readonly tape: Tape) {}

  readonly tiers = computed(() => {
    const byLayer = this.tape.rows.value.toSorted((one, other) => (one.layer ?? 0) - (other.layer ?? 0));
    return [...new Set(byLayer.map(tierOf))].sort((one, other) => Number(other === MAIN) - Number(one === MAIN));
  });
  readonly columns = computed(() =>
    this.tiers.value.filter((tier, place) => this.choices.value[tier] ?? place < FIRST_COLUMNS),
  );
  readonly lines = computed(() => linesOf(this.tape.rows.value, this.columns.value));
  readonly colours = computed(() => coloursOf(this.tape.rows.value));

  /** For each note, the key of the row below which it is shown. */
  readonly noteRows = computed(() => {
    const rows = this.notes.value.length
      ? this.tape.rows.value.filter((row) => this.columns.value.includes(tierOf(row)))
      : [];
    const below = ({ end, tier }: Note) => {
      const hasBegun = (row: Row) => row.start < (end ?? 0);
      return end === null
        ? undefined
        : (rows.findLast((row) => hasBegun(row) && tierOf(row) === tier) ?? rows.findLast(hasBegun) ?? rows[0]);
    };
    return new Map(this.notes.value.map((note) => [note.number, below(note)?.key]));
  });

  ask(request: Request | undefined): void {
    this.request.value = request;
  }

  /** The row being played: the chosen one, or else one of its tier. */
  rowAt(time: number): Row | undefined {
    const tier = this.chosen ? tierOf(this.chosen) : this.columns.peek()[0];
    const rows = this.tape.rows.peek().filter((row) => tierOf(row) === tier);
    const playing = rows.filter((row) => row.start <= time + 0.05 && time < row.end);
    const chosen = rows.find((row) => row.key === this.chosen?.key);
    if (chosen && (playing.includes(chosen) || this.tape.whole.peek()?.kind !== "recording")) return chosen;
    return (
      playing.at(-1) ??
      rows.find((row) => time < row.start && row.start < time + 1) ??
      rows.findLast((row) => row.start <= time) ??
      rows[0]
    );
  }
}
