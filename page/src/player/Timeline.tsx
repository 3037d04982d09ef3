// The waveform, coloured by speaker, with gaps shaded and hits marked.

import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { answer, api, ofFile } from "../api";
import { clock } from "../format";
import { useResource } from "../parts/resource";
import { LEAD, type Overlay, player } from "./playback";

const CLOSE_UP = 30; // seconds
const LEVELS_A_SECOND = 10;
const RANGE = 40; // decibels below the loudest that are drawn
const COLOURS = 6;
const MOST_MARKS = 150;

/** The number of a speaker's colour, by the order in which they first talk. */
export function coloursOf(turns: { speaker?: string | null }[]): Map<string | null | undefined, number> {
  const speakers = [...new Set(turns.map((turn) => turn.speaker).filter(Boolean))];
  return new Map(speakers.map((speaker, number) => [speaker, number % COLOURS]));
}

export function Timeline({ file, isClose }: { file: string; isClose: boolean }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const isReady = player.isReady.value;
  const waveform = useResource([file, isReady], async (signal) => {
    if (!isReady) return; // both may have to decode the whole file, and the sound comes first
    const request = api.GET("/api/files/{file}/waveform", { params: ofFile(file), parseAs: "arrayBuffer", signal });
    return new Uint8Array(await answer(request));
  });
  const levels = waveform.isLoading ? undefined : waveform.data;
  const page = useComputed(() => Math.floor(player.time.value / CLOSE_UP)).value;
  const from = isClose ? page * CLOSE_UP : 0;
  const to = isClose ? from + CLOSE_UP : player.duration.value || 1;
  const overlay = player.overlay.value;

  useLayoutEffect(() => {
    const element = canvas.current;
    if (!element) return;
    const observer = new ResizeObserver(() => draw(element, levels, overlay, from, to));
    observer.observe(element);
    return () => observer.disconnect();
  }, [levels, overlay, from, to]);

  const all = [...overlay.markers, ...overlay.hits.map((time): [number, string] => [time, ""])];
  const inView = all.filter(([time]) => from <= time && time <= to);
  const marks = new Map(
    inView.map((mark) => [`${Math.round((MOST_MARKS * (mark[0] - from)) / (to - from))} ${!mark[1]}`, mark]),
  );
  return (
    <div class="timeline">
      <div id="marks">
        {[...marks].map(([key, [time, text]]) => (
          <button
            key={key}
            type="button"
            class={text ? "marker" : "hit"}
            tabIndex={text ? 0 : -1}
            data-plays
            aria-label={`${text || "Hit"} at ${clock(time)}`}
            title={`${text || "Hit"} at ${clock(time)}`}
            style={{ left: `${(100 * (time - from)) / (to - from)}%` }}
            onClick={() => player.play(time - (text ? 0 : LEAD))}
          />
        ))}
      </div>
      <canvas ref={canvas} />
      <Position from={from} to={to} />
    </div>
  );
}

function Position({ from, to }: { from: number; to: number }) {
  const time = player.time.value;
  return (
    <input
      id="seek"
      type="range"
      min={from}
      max={to - 0.05}
      step="any"
      value={time}
      aria-label="Position"
      aria-valuetext={clock(time)}
      onInput={(event) => player.seek(event.currentTarget.valueAsNumber)}
    />
  );
}

function draw(canvas: HTMLCanvasElement, levels: Uint8Array | undefined, overlay: Overlay, from: number, to: number) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const context = canvas.getContext("2d");
  if (!context) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colour = (name: string) => style.getPropertyValue(`--${name}`);
  const x = (time: number) => (width * (time - from)) / (to - from);

  context.fillStyle = colour("gap");
  for (const gap of overlay.gaps) context.fillRect(x(gap.start), 0, Math.max(x(gap.end) - x(gap.start), 2), height);

  const numbers = coloursOf(overlay.turns);
  const speakerAt = new Array<number | undefined>(width);
  for (const { start, end, speaker } of overlay.turns) {
    speakerAt.fill(numbers.get(speaker), Math.max(Math.round(x(start)), 0), Math.max(Math.round(x(end)), 0));
  }
  const loudest = levels?.reduce((most, level) => Math.max(most, level), 0) ?? 0;
  const levelAt = (column: number) => Math.floor((from + (column * (to - from)) / width) * LEVELS_A_SECOND);
  for (let column = 0; column < width; column += 2) {
    const own = levels?.subarray(levelAt(column), Math.max(levelAt(column + 2), levelAt(column) + 1));
    const level = own?.length ? own.reduce((sum, value) => sum + value, 0) / own.length : 0;
    const size = Math.max(levels ? height * (1 - (loudest - level) / RANGE) : 0, 2);
    context.fillStyle = colour(speakerAt[column] === undefined ? "edge" : `speaker-${speakerAt[column]}`);
    context.fillRect(column, (height - size) / 2, 1.5, size);
  }
}
