import { useComputed } from "@preact/signals";
import { useState } from "preact/hooks";
import { beside } from "../address";
import { clock } from "../format";
import { Button, Select } from "../parts/controls";
import { player, SPEEDS } from "./playback";
import { Timeline } from "./Timeline";

export function Player() {
  const [isClose, setClose] = useState(false);
  const times = useComputed(() =>
    player.isReady.value ? `${clock(player.time.value)} / ${clock(player.duration.value)}` : "Preparing…",
  );
  const recording = player.recording.value;
  const isPlaying = player.isPlaying.value;
  if (!recording) return null;
  return (
    <section id="player" aria-label="Player">
      <Timeline file={recording.file} isClose={isClose} />
      <div class="row">
        <Button label="−5 seconds" onClick={player.back}>
          −5
        </Button>
        <Button class="round primary" label={isPlaying ? "Pause" : "Play"} onClick={player.toggle}>
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <path d={isPlaying ? "M7 5h3v14H7zM14 5h3v14h-3z" : "M8 5v14l11-7z"} />
          </svg>
        </Button>
        <Button label="+5 seconds" onClick={player.forward}>
          +5
        </Button>
        <span id="clock">{times}</span>
        <a id="playing" dir="auto" href={beside({ file: recording.file })}>
          {recording.title}
        </a>
        <Button class="zoom" isPressed={isClose} onClick={() => setClose(!isClose)}>
          Zoom
        </Button>
        <Select
          label="Speed"
          options={SPEEDS.map((speed) => [String(speed), `${speed}×`])}
          value={String(player.speed.value)}
          onChange={(speed) => player.setSpeed(Number(speed))}
        />
      </div>
    </section>
  );
}
