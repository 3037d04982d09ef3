// A question's UNL graph. The words stand in a row, and each relation arches from its head to its dependent.

import type { Schema } from "../api";

const [LETTER, BOX, GAP, RISE] = [7.4, 46, 18, 20];

export function Graph({ found: { words, arcs, unl } }: { found: Schema["Explained"] }) {
  let right = 2;
  const boxes = words.map((word) => {
    const note = [...word.restrictions.slice(0, 1), ...word.attributes.map((attribute) => `@${attribute}`)].join(" ");
    const width = Math.max(word.headword.length * (LETTER + 1), note.length * (LETTER - 1)) + 22;
    right += width + GAP;
    return { ...word, note, width, middle: right - GAP - width / 2 };
  });
  const riseOf = (head: number, dependent: number) => RISE * Math.min(Math.abs(head - dependent), 4) + 6;
  const top = Math.max(2, ...arcs.map(([, head, dependent]) => riseOf(head, dependent) + 12));
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div class="scroll" tabIndex={0}>
      <svg width={right - GAP + 2} height={top + BOX + 2} role="img" aria-label={`The question's graph: ${unl}`}>
        {arcs.map(([relation, head, dependent]) => {
          const from = (boxes[head]?.middle ?? 0) + 8 * Math.sign(dependent - head);
          const [to, rise] = [boxes[dependent]?.middle ?? 0, riseOf(head, dependent)];
          const bend = top - (rise * 4) / 3;
          return (
            <g key={`${head} ${relation} ${dependent}`}>
              <path d={`M${from} ${top}C${from} ${bend} ${to} ${bend} ${to} ${top}m-4 -7l4 7l4 -7`} />
              <text class="relation" x={(from + to) / 2} y={top - rise + 4}>
                {relation}
              </text>
            </g>
          );
        })}
        {boxes.map(({ headword, attributes, note, width, middle }) => (
          <g key={middle} class={attributes.join(" ")}>
            <rect x={middle - width / 2} y={top} width={width} height={BOX} rx={9} />
            <text x={middle} y={top + (note ? 20 : 28)}>
              {headword}
            </text>
            <text class="small" x={middle} y={top + 37}>
              {note}
            </text>
          </g>
        ))}
      </svg>
    </div>
  );
}
