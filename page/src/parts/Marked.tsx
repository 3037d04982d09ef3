import type { JSX } from "preact";

type Props = {
  text: string;
  /** Ranges are of code points, as the server counts. */
  marks?: [number, number][];
  glosses?: [number, number, string][];
  turns?: [number, string | null][];
  /** About this many characters are shown, around `focus`. */
  width?: number;
  focus?: number;
};

export function Marked({ text, marks = [], glosses = [], turns = [], width = Infinity, focus = 0 }: Props) {
  const points = [...text];
  let low = Math.max(0, Math.min(focus - Math.floor(width / 3), points.length - width));
  let high = Math.min(low + width, points.length);
  for (let n = 0; n < 20 && low > 0 && points[low - 1] !== " "; n++) low--;
  for (let n = 0; n < 20 && high < points.length && points[high] !== " "; n++) high++;
  const names = new Map(turns.filter(([begin]) => begin < high).map(([begin, name]) => [Math.max(begin, low), name]));
  const meanings = new Map(glosses.map(([, end, meaning]) => [end, meaning]));
  const edges = [...marks.flat(), ...glosses.map(([begin]) => begin), ...meanings.keys(), ...names.keys()];
  const cuts = [...new Set([low, ...edges.filter((at) => low < at && at < high), high])].sort((a, b) => a - b);

  const pieces = cuts.slice(1).flatMap((end, n): (JSX.Element | string | false)[] => {
    const begin = cuts[n] ?? 0;
    const piece = points.slice(begin, end).join("");
    const Tag = marks.some(([from, to]) => from <= begin && begin < to) ? "mark" : meanings.has(end) && "span";
    return [
      names.size > 1 && names.has(begin) && (
        <bdi key={`${begin} by`} class="soft">{`${names.get(begin) ?? "?"}: `}</bdi>
      ),
      Tag ? (
        <Tag key={begin} data-gloss={meanings.get(end)}>
          {piece}
        </Tag>
      ) : (
        piece
      ),
    ];
  });
  return (
    <>
      {low > 0 && "… "}
      {pieces}
      {high < points.length && " …"}
    </>
  );
}
