// Record a question until the speaker pauses, and have the server hear it.

import { call } from "./api.js";
import { notify } from "./dom.js";
import { player } from "./player.js";

const PATIENCE = 8000, PAUSE = 1300, LONGEST = 30000; // milliseconds: before speech, after it, and in all
let recorder;

export async function listen(button) {
  if (recorder) return void (recorder.state === "recording" && recorder.stop());
  if (!navigator.mediaDevices) return notify("Browsers allow the microphone only on this computer’s own address, or over HTTPS.", true);
  player.audio.pause();
  let stream;
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  } catch (error) {
    return notify(error.name === "NotAllowedError" ? "The browser does not allow the microphone on this page." : "No microphone was found.", true);
  }
  try {
    button.ariaPressed = "true";
    notify("Listening…");
    const body = new FormData();
    body.append("audio", await record(stream, button), "question");
    button.ariaPressed = "false";
    notify("Hearing what you said…");
    const { query } = await call("search", { k: 1, method: "keyword" }, { method: "POST", body });
    if (!query) notify("No speech was heard. Try again, nearer the microphone.", true);
    return query;
  } finally {
    button.ariaPressed = "false";
    recorder = null;
  }
}

async function record(stream, button) {
  const context = new AudioContext(), analyser = context.createAnalyser(), samples = new Float32Array(analyser.fftSize);
  context.createMediaStreamSource(stream).connect(analyser);
  const chunks = [], began = performance.now();
  let deadline = PATIENCE, floor = 1, peak = 0, loud = 0;
  recorder = new MediaRecorder(stream);
  recorder.ondataavailable = (event) => chunks.push(event.data);
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    const level = Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length), now = performance.now() - began;
    // The floor follows the room's noise. Speech stands well above it, and lasts longer than a click.
    [floor, peak] = [Math.min(level, floor * 1.02 + 1e-5), Math.max(level, peak)];
    if (level > Math.max(3 * floor, peak / 12, 0.004) && ++loud > 3) deadline = Math.min(now + PAUSE, LONGEST);
    button.style.setProperty("--level", level / (peak || 1));
    if (now > deadline && recorder.state === "recording") recorder.stop();
  }, 50);
  await new Promise((resolve) => {
    recorder.onstop = resolve;
    recorder.start();
  });
  clearInterval(timer);
  stream.getTracks().forEach((track) => track.stop());
  context.close();
  return new Blob(chunks);
}
