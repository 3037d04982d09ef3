// One player for the whole page, so that sound goes on from a hit to its transcript.

import { link } from "./api.js";
import { $, clock, fill, h, notify, titleOf } from "./dom.js";

const LEAD = 0.8, STEP = 5; // seconds: heard before a hit's word, and skipped by a key
const audio = $("audio"), seek = $("#seek"), speed = $("#speed");
let file, marks = [], wanted = 0, isWanted = false;

export const player = {
  audio,
  get file() { return file?.file; },
  get time() { return audio.readyState ? audio.currentTime : wanted; },

  open(recording, hits = [], markers = []) {
    if (recording.file !== file?.file) {
      [wanted, isWanted] = [0, false];
      audio.src = `api/files/${recording.file}/audio`;
    }
    file = recording;
    marks = [...markers.map((marker) => [marker.start, marker.text, "marker"]), ...hits.filter((hit) => hit.at !== null).map((hit) => [hit.at, "Hit", "hit"])];
    marks.sort(([one], [other]) => one - other);
    $("#player").hidden = false;
    fill($("#playing"), titleOf(recording)).href = link({ file: recording.file });
    drawMarks();
    return this;
  },

  seek(time, withLead = false) {
    wanted = Math.max(0, time - (withLead ? LEAD : 0));
    if (audio.readyState) audio.currentTime = wanted;
    drawTime();
  },

  play(time, withLead) {
    if (time !== undefined) this.seek(time, withLead);
    isWanted = true;
    if (audio.error) audio.load();
    audio.play().catch(() => {}); // the error event says why
  },
};

const toggle = () => (audio.paused ? player.play() : audio.pause());
const length = () => (Number.isFinite(audio.duration) ? audio.duration : file.duration ?? 0);

function drawMarks() {
  fill($("#marks"), length() > 0 && marks.map(([time, text, kind]) => {
    const label = `${text} at ${clock(time)}`;
    const mark = h(`button.${kind}`, { "aria-label": label, title: label, onclick: () => player.play(time, kind === "hit") });
    mark.style.left = `${Math.min(100, (100 * time) / length())}%`;
    return mark;
  }));
  drawTime();
}

function drawTime() {
  seek.max = length();
  seek.value = player.time;
  seek.ariaValueText = clock(player.time);
  $("#clock").textContent = audio.readyState || audio.error ? `${clock(player.time)} / ${clock(length())}` : "Preparing…";
  $("#play").ariaLabel = audio.paused ? "Play" : "Pause";
  $("#play path").setAttribute("d", audio.paused ? "M8 5v14l11-7z" : "M7 5h3v14H7zM14 5h3v14h-3z");
}

function step(direction) {
  const hits = marks.filter((mark) => mark[2] === "hit").map(([time]) => time);
  const next = direction > 0 ? hits.find((time) => time > player.time + LEAD + 0.3) : hits.findLast((time) => time < player.time - 2);
  if (next !== undefined) player.play(next, true);
}

function setSpeed(steps = 0) {
  speed.selectedIndex = Math.max(0, Math.min(speed.length - 1, speed.selectedIndex + steps));
  audio.defaultPlaybackRate = audio.playbackRate = Number(speed.value);
}

audio.addEventListener("loadedmetadata", () => {
  audio.currentTime = wanted;
  drawMarks();
});
audio.addEventListener("error", async () => {
  if (!audio.src.endsWith("convert=true")) {
    // This browser lacks the codec, so the server decodes it.
    wanted = player.time;
    audio.src += "?convert=true";
    if (isWanted) player.play();
    return;
  }
  const { src } = audio;
  const reply = await fetch(src, { headers: { range: "bytes=0-0" } }).then((response) => response.json()).catch(() => null);
  if (audio.src !== src) return; // another recording was opened meanwhile
  notify(reply?.detail ?? "This recording cannot be played.", true);
  audio.pause();
  drawTime();
});
for (const name of ["timeupdate", "play", "pause", "seeked"]) audio.addEventListener(name, drawTime);
seek.addEventListener("input", () => player.seek(Number(seek.value)));
speed.addEventListener("change", () => setSpeed());

const back = () => player.seek(player.time - STEP), forward = () => player.seek(player.time + STEP);
$("#play").addEventListener("click", toggle);
$("#back").addEventListener("click", back);
$("#forward").addEventListener("click", forward);

const KEYS = {
  " ": toggle, k: toggle, ArrowLeft: back, ArrowRight: forward,
  n: () => step(1), p: () => step(-1), "[": () => setSpeed(-1), "]": () => setSpeed(1),
};
addEventListener("keydown", (event) => {
  const isTaken = event.target.matches(event.key === " " ? "input:not(#seek), textarea, select, button, summary" : "input:not(#seek), textarea, select, .scroll");
  if (file && KEYS[event.key] && !isTaken && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
