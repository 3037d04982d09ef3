// Record a question until the speaker pauses.

const [PATIENCE, PAUSE, LONGEST] = [8000, 1300, 30_000]; // milliseconds: before speech, after it, and in all

/** `stop` ends it sooner. The microphone is off by the time that this returns, whatever happened. */
export async function record(stop: AbortSignal, onLevel: (level: number) => void): Promise<Blob | undefined> {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers allow the microphone only on this computer’s own address, or over HTTPS.");
  }
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error: Error) => {
    const isRefused = error.name === "NotAllowedError";
    throw new Error(isRefused ? "The browser does not allow the microphone on this page." : "No microphone was found.");
  });
  const context = new AudioContext();
  let timer: number | undefined;
  try {
    if (stop.aborted) return;
    const [analyser, recorder, chunks] = [context.createAnalyser(), new MediaRecorder(stream), [] as Blob[]];
    context.createMediaStreamSource(stream).connect(analyser);
    const hasEnded = pauseDetector(analyser, onLevel);
    recorder.ondataavailable = (event) => chunks.push(event.data);
    timer = setInterval(() => (stop.aborted || hasEnded()) && recorder.state === "recording" && recorder.stop(), 50);
    await new Promise((resolve) => {
      recorder.onstop = resolve;
      recorder.start();
    });
    return new Blob(chunks);
  } finally {
    clearInterval(timer);
    for (const track of stream.getTracks()) track.stop();
    context.close();
  }
}

function pauseDetector(analyser: AnalyserNode, onLevel: (level: number) => void): () => boolean {
  const [samples, began] = [new Float32Array(analyser.fftSize), performance.now()];
  let [deadline, floor, peak, loud] = [PATIENCE, 1, 0, 0];
  return () => {
    analyser.getFloatTimeDomainData(samples);
    const level = Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length);
    const now = performance.now() - began;
    // The floor follows the room's noise. Speech stands well above it, and lasts longer than a click.
    [floor, peak] = [Math.min(level, floor * 1.02 + 1e-5), Math.max(level, peak)];
    if (level > Math.max(3 * floor, peak / 12, 0.004) && ++loud > 3) deadline = Math.min(now + PAUSE, LONGEST);
    onLevel(level / (peak || 1));
    return now > deadline;
  };
}
