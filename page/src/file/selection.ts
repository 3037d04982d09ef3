// From what is selected on the page to the stretch of words that the server is asked about.

import type { Schema } from "../api";
import type { Desk } from "./desk";
import { type Row, tierOf, wordsOf } from "./rows";

type Selection = Schema["Selection"];

const CONTEXT = 40; // characters
// In these scripts a selection grows to whole words. Others have no spaces to go by.
const WORD_LETTER = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Ethiopic}\p{N}\p{M}'’]/u;

function widened(text: string, begin: number, end: number): [number, number] {
  const isInWord = (at: number) => WORD_LETTER.test(text[at - 1] ?? "") && WORD_LETTER.test(text[at] ?? "");
  while (begin < end && isInWord(begin)) begin--;
  while (begin < end && isInWord(end)) end++;
  return [begin, end];
}

export function wordsOfRow(desk: Desk, row: Row, from = 0, to = row.text.length): Selection {
  const [begin, end] = widened(row.text, from, to);
  const words = wordsOf(row).filter((word) => word.begin < end && begin < word.until);
  const times = { start: words[0]?.start ?? row.start, end: words.at(-1)?.end ?? row.end };
  return { words: row.text.slice(begin, end).trim(), ...times, tier: tierOf(row), name: desk.tape.name };
}

/** Of the layer in which the selection begins. */
export function selected(desk: Desk): Selection | undefined {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  const paragraphs = [...document.querySelectorAll<HTMLElement>("#file :is([data-key], [data-paragraph])")];
  const parts = paragraphs.filter((own) => range.intersectsNode(own)).flatMap((own) => partOf(desk, own, range) ?? []);
  const own = parts.filter((part) => part.words && part.tier === parts[0]?.tier);
  return own[0] && { ...own[0], end: own.at(-1)?.end, words: own.map((part) => part.words).join(" ") };
}

function partOf(desk: Desk, paragraph: HTMLElement, range: Range): Selection | undefined {
  function offset(node: Node, at: number, otherwise: number): number {
    if (!paragraph.contains(node)) return otherwise;
    const before = new Range();
    before.setStart(paragraph, 0);
    before.setEnd(node, at);
    return before.toString().length;
  }
  const text = paragraph.textContent;
  const [from, to] = [
    offset(range.startContainer, range.startOffset, 0),
    offset(range.endContainer, range.endOffset, text.length),
  ];
  const row = desk.tape.byKey.peek().get(paragraph.dataset.key ?? "");
  if (row) return wordsOfRow(desk, row, from, to);
  const [segments, place] = [desk.tape.whole.peek()?.segments ?? [], Number(paragraph.dataset.paragraph)];
  const [segment, [begin, end]] = [segments[place], widened(text, from, to)];
  const before = `${segments[place - 1]?.text ?? ""} ${text.slice(0, begin)}`.slice(-CONTEXT);
  return (
    segment && {
      words: text.slice(begin, end).trim(),
      before,
      page: segment.page,
      tier: tierOf(segment),
      name: desk.tape.name,
    }
  );
}
