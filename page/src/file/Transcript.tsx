// A timed text, which follows the sound. Its layers stand side by side.

import { useSignalEffect } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { bindKeys } from "../keys";
import { paneNamed } from "../parts/Pane";
import { reveal, Windowed } from "../parts/Windowed";
import { player } from "../player/playback";
import type { Desk } from "./desk";
import { draftId, openDraft } from "./drafts";
import { closeRow, openRow, toDoubtful, undo } from "./editing";
import { RowView } from "./Row";
import { lineAt, MAIN, type Row, wordsOf } from "./rows";

export function Transcript({ desk }: { desk: Desk }) {
  const [lines, columns] = [desk.lines.value, desk.columns.value];
  useFollowing(desk);
  useKeys(desk);
  return (
    <article class={`card transcript${columns.length > 1 ? " layered" : ""}`} style={{ "--columns": columns.length }}>
      {columns.length > 1 && (
        <div class="line soft tiers">
          {columns.map((tier) => (
            <bdi key={tier}>{tier === MAIN ? "Transcript" : tier}</bdi>
          ))}
        </div>
      )}
      <Windowed items={lines} height={62} keyOf={(line) => line.key}>
        {(line, index) => (
          <div class="line">
            {line.cells.map((rows, column) => (
              <div key={columns[column]}>
                {rows.map((row, place) => (
                  <RowView
                    key={row.key}
                    desk={desk}
                    row={row}
                    isNewTurn={(rows[place - 1] ?? lines[index - 1]?.cells[column]?.at(-1))?.speaker !== row.speaker}
                  />
                ))}
              </div>
            ))}
          </div>
        )}
      </Windowed>
    </article>
  );
}

export function showTime(desk: Desk, time: number): void {
  const pane = paneNamed("file");
  if (pane) reveal(pane, lineAt(desk.lines.peek(), time));
}

/** Scrolling by hand stops it, and any move in the sound starts it again. */
function useFollowing(desk: Desk): void {
  const last = useRef({ line: -1, jumps: player.jumps.peek() });
  useSignalEffect(() => {
    if (player.recording.value?.file !== desk.tape.file) return;
    const [line, jumps] = [lineAt(desk.lines.peek(), player.time.value), player.jumps.value];
    const hasJumped = jumps !== last.current.jumps;
    const hasMoved = line !== last.current.line && player.isPlaying.value && desk.isFollowing.peek();
    last.current = { line, jumps };
    if (hasJumped) desk.isFollowing.value = true;
    if (!openDraft.peek() && (hasJumped || (hasMoved && getSelection()?.isCollapsed)))
      showTime(desk, player.time.peek());
  });

  useSignalEffect(() => {
    const [id, pane] = [openDraft.value, paneNamed("file")];
    const place = desk.lines
      .peek()
      .findIndex((line) => line.cells.flat().some((row) => draftId(desk.tape, row) === id));
    if (pane && place >= 0 && !pane.querySelector(`[data-row="${place}"]`)) reveal(pane, place);
  });

  useEffect(() => {
    const [pane, listening] = [paneNamed("file"), new AbortController()];
    const stop = (event: Event) => {
      const isScrollKey = event instanceof KeyboardEvent && /^(Page|Arrow)(Up|Down)$|^Home$|^End$/.test(event.key);
      const isScrollbar = event.type === "pointerdown" && event.target === pane;
      if (isScrollKey || isScrollbar || ["wheel", "touchmove"].includes(event.type)) desk.isFollowing.value = false;
    };
    for (const name of ["wheel", "touchmove", "pointerdown", "keydown"]) {
      pane?.addEventListener(name, stop, { passive: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, [desk]);
}

function useKeys(desk: Desk): void {
  useEffect(() => {
    const { tape } = desk;
    const onRow = (action: (row: Row) => unknown) => () => {
      const row = desk.rowAt(player.time.peek());
      return row && action(row);
    };
    const heardIn = (row: Row) => wordsOf(row).findLast((word) => word.start <= player.time.peek());
    const unbind = bindKeys({
      e: onRow((row) => openRow(tape, row, heardIn(row)?.until ?? 0)),
      "Ctrl+.": onRow((row) => toDoubtful(tape, row, heardIn(row)?.until ?? 0)),
      s: onRow((row) => desk.ask({ speakerOf: row })),
      "Ctrl+z": () => undo(tape),
    });
    return () => {
      unbind();
      closeRow();
    };
  }, [desk]);
}
