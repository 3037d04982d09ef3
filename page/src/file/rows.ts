// Timed segments as the transcript shows them, and sums on their words.

import type { Schema, Segment } from "../api";

export type Row = Segment & { start: number; end: number; key: string };
/** The rows that stand side by side, for each column. */
export type Line = { key: string; start: number; cells: Row[][] };

export const MAIN = "main";
export const DOUBTFUL = 0.6; // a word's probability
export const tierOf = (row: Segment) => row.tier ?? MAIN;

/** Its key stays the same when it is corrected. */
export function rowOf(segment: Segment): Row {
  const [start, end] = [segment.start ?? 0, segment.end ?? 0];
  return {
    ...segment,
    start,
    end,
    key: segment.id === null ? `gap ${start}` : `${segment.layer} ${segment.id} ${start}`,
  };
}

/** With an empty row for each gap, to type in. */
export function rowsOf({ segments, gaps }: Schema["Text"]): Row[] {
  const rows = segments.filter((segment) => segment.start !== null).map(rowOf);
  const keys = new Set(rows.map((row) => row.key));
  const blank = {
    text: "",
    page: null,
    language: null,
    words: [],
    speaker: null,
    tier: null,
    correction: null,
    layer: null,
    id: null,
  };
  const unheard = gaps.map(([start, end]) => rowOf({ ...blank, start, end })).filter((row) => !keys.has(row.key));
  return inOrder([...rows, ...unheard]);
}

export const inOrder = (rows: Row[]) => rows.sort((one, other) => one.start - other.start);
export const isGap = (row: Row) => row.id === null && !row.text;
export const seen = ({ start, end, text, tier, correction, layer, id }: Row): Schema["Seen"] => ({
  start,
  end,
  text,
  tier,
  correction,
  layer,
  id,
});

export function linesOf(rows: Row[], tiers: string[]): Line[] {
  const lines: Line[] = [];
  let lead: Row | undefined;
  for (const row of rows) {
    const column = tiers.indexOf(tierOf(row));
    if (column < 0) continue;
    if (
      !lead ||
      lead.tier === row.tier ||
      2 * row.start + Math.min(row.end - row.start, lead.end - lead.start) > 2 * lead.end
    ) {
      lead = row;
      lines.push({ key: row.key, start: row.start, cells: tiers.map(() => []) });
    }
    lines.at(-1)?.cells[column]?.push(row);
  }
  return lines;
}

/** The place of the last line that has begun. */
export function lineAt(lines: Line[], time: number): number {
  let [low, high] = [0, lines.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((lines[middle]?.start ?? 0) <= time) low = middle + 1;
    else high = middle;
  }
  return Math.max(low - 1, 0);
}

export type Word = { text: string; start: number; end: number; probability: number; begin: number; until: number };

/** Each with its range in the row's text. The space before a word is not part of it. */
export function wordsOf(row: Row): Word[] {
  let offset = -1;
  return row.words.map(([written, start, end, probability]) => {
    const text = written.trimStart();
    offset += written.length;
    return { text, start, end, probability, begin: offset - text.length, until: offset };
  });
}

/** How many characters two texts share at their start, and how many more at their end. */
export function sharedEnds<T>(one: ArrayLike<T>, other: ArrayLike<T>): [number, number] {
  const most = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < most && one[head] === other[head]) head++;
  while (tail < most - head && one[one.length - 1 - tail] === other[other.length - 1 - tail]) tail++;
  return [head, tail];
}

/** The row's words that still stand in a text that is being typed, with their ranges in that. */
export function wordsIn(row: Row, typed: string): Word[] {
  const [head, tail] = sharedEnds(row.text, typed);
  const shift = typed.length - row.text.length;
  return wordsOf(row).flatMap((word) => {
    if (word.until <= head) return [word];
    return word.begin >= row.text.length - tail
      ? [{ ...word, begin: word.begin + shift, until: word.until + shift }]
      : [];
  });
}

/** A name that an edit brought in, if that is all that it did. */
export function nameWritten(before: string, after: string): { name: string; heard: string } | undefined {
  const words = (text: string): string[] => text.match(/[\p{L}\p{M}\p{N}]+(?:['’-][\p{L}\p{M}]+)*/gu) ?? [];
  const [old, now] = [words(before), words(after)];
  const [head, tail] = sharedEnds(old, now);
  const [heard, name] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  const isName =
    name.length > 0 && name.length <= 4 && name.every((word) => !/^\p{Ll}/u.test(word) && !heard.includes(word));
  return isName && heard.length > 0 && heard.length <= 5 ? { name: name.join(" "), heard: heard.join(" ") } : undefined;
}
