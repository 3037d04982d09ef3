// A column that scrolls by itself, and comes back to where it was after Back or a reload.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { remember, remembered, returns } from "../address";
import { reveal } from "./Windowed";

type Name = "list" | "file";
/** Rows that are not drawn have only an estimated height, so a place among them is kept by its row. */
type Scroll = { top: number; row?: number; offset?: number };

export const paneNamed = (name: Name) => document.querySelector<HTMLElement>(`#${name}`);
const restoring = new Set<Name>();

export function Pane(props: { name: Name; label: string; subject: string; children: ComponentChildren }) {
  const { name, subject } = props;
  const pane = useRef<HTMLElement>(null);
  const visit = returns.value;

  useLayoutEffect(() => {
    if (remembered(name)) restoring.add(name);
    else pane.current?.scrollTo(0, 0);
  }, [name, subject, visit]);

  useLayoutEffect(() => {
    const element = pane.current;
    let timer: number | undefined;
    const cancel = () => clearTimeout(timer);
    const save = () => {
      cancel();
      if (element && !restoring.has(name)) remember(name, scrollOf(element));
    };
    const soon = () => {
      cancel();
      timer = setTimeout(save, 150);
    };
    const listening = new AbortController();
    const { signal } = listening;
    element?.addEventListener("scroll", soon, { signal });
    for (const event of ["leaving", "beforeunload"]) addEventListener(event, save, { signal });
    addEventListener("popstate", cancel, { signal });
    return () => {
      cancel();
      listening.abort();
    };
  }, [name]);

  return (
    <section ref={pane} id={name} class="pane" aria-label={props.label} tabIndex={-1}>
      <div class="content">{props.children}</div>
    </section>
  );
}

/** A view calls this, to be scrolled back once its content is there. */
export function useRestoredScroll(name: Name, isReady: boolean): void {
  const visit = returns.value;
  useLayoutEffect(() => {
    if (!isReady) return;
    const frame = requestAnimationFrame(async () => {
      const [pane, scroll] = [paneNamed(name), remembered<Scroll>(name)];
      if (pane && scroll && restoring.has(name)) {
        if (scroll.row === undefined) pane.scrollTo(0, scroll.top);
        else await reveal(pane, scroll.row, scroll.offset);
      }
      restoring.delete(name);
    });
    return () => cancelAnimationFrame(frame);
  }, [name, isReady, visit]);
}

function scrollOf(pane: HTMLElement): Scroll {
  const { top, bottom } = pane.getBoundingClientRect();
  for (const row of pane.querySelectorAll<HTMLElement>("[data-row]")) {
    const box = row.getBoundingClientRect();
    if (box.bottom > top && box.top < bottom)
      return { top: pane.scrollTop, row: Number(row.dataset.row), offset: box.top - top };
  }
  return { top: pane.scrollTop };
}
