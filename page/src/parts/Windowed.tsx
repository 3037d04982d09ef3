// A long list of which only the part near the screen is drawn.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const CHUNK = 30;

type Props<T> = {
  items: T[];
  /** Of one item, in pixels, until it has been drawn. */
  height: number;
  keyOf: (item: T, index: number) => string | number;
  children: (item: T, index: number) => ComponentChildren;
};

export function Windowed<T>(props: Props<T>) {
  const firsts = Array.from({ length: Math.ceil(props.items.length / CHUNK) }, (_, number) => number * CHUNK);
  return (
    <div>
      {firsts.map((first) => (
        <Chunk key={first} first={first} {...props} />
      ))}
    </div>
  );
}

function Chunk<T>({ items, first, height, keyOf, children }: Props<T> & { first: number }) {
  const element = useRef<HTMLDivElement>(null);
  const measured = useRef<number | undefined>(undefined);
  const [isDrawn, setDrawn] = useState(first === 0);

  useLayoutEffect(() => {
    const chunk = element.current;
    if (!chunk) return;
    const observer = new IntersectionObserver(
      (entries) => {
        const isInUse = chunk.contains(document.activeElement) || getSelection()?.containsNode(chunk, true);
        const isNear = Boolean(entries.at(-1)?.isIntersecting);
        if (!isNear && chunk.firstChild) measured.current = chunk.offsetHeight || measured.current;
        setDrawn(isNear || Boolean(chunk.firstChild && isInUse));
      },
      { root: chunk.closest(".pane"), rootMargin: "800px 0px" },
    );
    observer.observe(chunk);
    chunk.addEventListener("reveal", () => setDrawn(true));
    return () => observer.disconnect();
  }, []);

  const own = items.slice(first, first + CHUNK);
  return (
    <div
      ref={element}
      data-chunk={first}
      style={{ height: isDrawn ? "" : `${measured.current ?? own.length * height}px` }}
    >
      {isDrawn &&
        own.map((item, place) => (
          <div key={keyOf(item, first + place)} data-row={first + place}>
            {children(item, first + place)}
          </div>
        ))}
    </div>
  );
}

let reveals = 0;

/** Scroll a row to `offset` below the pane's top. Without one, only if it is near an edge or beyond. */
export async function reveal(pane: HTMLElement, index: number, offset?: number): Promise<void> {
  const turn = ++reveals;
  // The chunks around it are drawn over the next frames, and move it.
  for (let frame = 0; frame < 4 && (turn === reveals || offset !== undefined); frame++) {
    const row = pane.querySelector(`[data-row="${index}"]`);
    const chunk = pane.querySelector(`[data-chunk="${index - (index % CHUNK)}"]`);
    const top = ((row ?? chunk)?.getBoundingClientRect().top ?? Number.NaN) - pane.getBoundingClientRect().top;
    const isInView = top > 0.1 * pane.clientHeight && top < 0.7 * pane.clientHeight;
    if (!row) chunk?.dispatchEvent(new Event("reveal"));
    else if (offset === undefined && isInView && !frame) return;
    if (!Number.isNaN(top)) pane.scrollBy(0, top - (offset ?? pane.clientHeight / 3));
    await new Promise(requestAnimationFrame);
  }
}
