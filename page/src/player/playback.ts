// One player for the whole page, so that sound goes on from a hit to its transcript.

import { batch, signal } from "@preact/signals";
import { url } from "../api";
import { report } from "../notice";
import { keep, recall } from "../stored";

export type Recording = { file: string; title: string; duration?: number | null };
export type Stretch = { start: number; end: number; speaker?: string | null };
export type Overlay = { hits: number[]; markers: [number, string][]; turns: Stretch[]; gaps: Stretch[] };

export const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5, 2];
/** Seconds that are heard before a hit's word. */
export const LEAD = 0.8;
const STEP = 5;
const BARE: Overlay = { hits: [], markers: [], turns: [], gaps: [] };

const audio = document.createElement("audio");
audio.preload = "metadata";
document.documentElement.append(audio);
const positions = recall<Record<string, number>>("positions", {});
let isWanted = false;
/** Whether the element has been sent to `player.time` since it loaded. Until then, its own time is 0. */
let isPlaced = false;
let until = Infinity;

export const player = {
  recording: signal<Recording | undefined>(undefined),
  overlay: signal(BARE),
  time: signal(0),
  duration: signal(0),
  speed: signal(1),
  isPlaying: signal(false),
  isReady: signal(false),
  /** Counts the moves that the user has made in the sound. */
  jumps: signal(0),

  open(recording: Recording, overlay: Partial<Overlay> = {}): void {
    const isOther = recording.file !== player.recording.peek()?.file;
    batch(() => {
      if (isOther) {
        isWanted = isPlaced = player.isPlaying.value = player.isReady.value = false;
        player.time.value = positions[recording.file] ?? 0;
        player.duration.value = recording.duration ?? 0;
        audio.src = url(`files/${recording.file}/audio`);
      }
      player.recording.value = recording;
      player.overlay.value = { ...(isOther ? BARE : player.overlay.peek()), ...overlay };
    });
    keep("recording", recording);
  },

  close(): void {
    audio.pause();
    player.recording.value = undefined;
    keep("recording", null);
  },

  seek(time: number): void {
    until = Infinity;
    setTime(Math.max(0, time));
    if (isPlaced) audio.currentTime = player.time.peek();
    player.jumps.value++;
  },

  play(time?: number, end = Infinity): void {
    if (time !== undefined) player.seek(time);
    [isWanted, until] = [true, end];
    if (audio.error) {
      isPlaced = false;
      audio.load();
    }
    audio.play().catch(() => {}); // the error event says why
  },

  pause(): void {
    isWanted = false;
    audio.pause();
  },

  toggle: () => (audio.paused ? player.play() : player.pause()),
  back: () => player.seek(player.time.peek() - STEP),
  forward: () => player.seek(player.time.peek() + STEP),

  toHit(direction: 1 | -1): void {
    const [hits, now] = [player.overlay.peek().hits.toSorted((a, b) => a - b), player.time.peek()];
    const next = direction > 0 ? hits.find((time) => time > now + LEAD + 0.3) : hits.findLast((time) => time < now - 2);
    if (next !== undefined) player.play(next - LEAD);
  },

  setSpeed(speed: number): void {
    player.speed.value = audio.defaultPlaybackRate = audio.playbackRate = speed;
    keep("speed", speed);
  },

  changeSpeed(steps: number): void {
    player.setSpeed(SPEEDS[SPEEDS.indexOf(player.speed.peek()) + steps] ?? player.speed.peek());
  },
};

function setTime(time: number): void {
  player.time.value = time;
  positions[player.recording.peek()?.file ?? ""] = time;
}

function tick(): void {
  if (!isPlaced || audio.seeking) return;
  setTime(audio.currentTime);
  if (audio.currentTime >= until) player.pause();
}

let ticker: number | undefined;
for (const name of ["play", "pause", "emptied"]) {
  audio.addEventListener(name, () => {
    player.isPlaying.value = !audio.paused;
    clearInterval(ticker);
    if (!audio.paused) ticker = setInterval(tick, 60);
  });
}

audio.addEventListener("loadedmetadata", () => {
  audio.currentTime = player.time.peek();
  isPlaced = true;
  if (Number.isFinite(audio.duration)) player.duration.value = audio.duration;
  player.isReady.value = true;
});

audio.addEventListener("error", async () => {
  const { src } = audio;
  if (!src.includes("convert") && audio.error?.code !== MediaError.MEDIA_ERR_NETWORK) {
    // This browser lacks the codec, so the server decodes it.
    isPlaced = false;
    audio.src = `${src}convert=true`;
    if (isWanted) player.play();
    return;
  }
  const reply = await fetch(src, { headers: { range: "bytes=0-0" } })
    .then((response) => response.json())
    .catch(() => undefined);
  if (audio.src !== src) return;
  if (isWanted) report(reply?.detail ?? "This recording cannot be played.");
  player.pause();
  player.isReady.value = true;
});

addEventListener("pagehide", () => keep("positions", positions));
player.setSpeed(recall("speed", 1));
const last = recall<Recording | undefined>("recording", undefined);
if (last) player.open(last);
