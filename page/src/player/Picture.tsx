// A video's picture, kept in step with the player's sound. For a codec that the browser lacks, the server draws stills.

import { useComputed, useSignalEffect } from "@preact/signals";
import { useRef, useState } from "preact/hooks";
import { url } from "../api";
import { player } from "./playback";

export function Picture({ file }: { file: string }) {
  const [isNative, setNative] = useState(true);
  const video = useRef<HTMLVideoElement>(null);

  function follow() {
    const [time, speed, isPlaying, element] = [
      player.time.value,
      player.speed.value,
      player.isPlaying.value,
      video.current,
    ];
    if (!element?.readyState || player.recording.value?.file !== file) return;
    element.playbackRate = speed;
    if (!element.seeking && Math.abs(element.currentTime - time) > (isPlaying ? 0.3 : 0.05)) element.currentTime = time;
    if (!isPlaying) element.pause();
    else if (element.paused && !element.ended) element.play().catch(() => {});
  }
  useSignalEffect(follow);

  if (!isNative) return <Stills file={file} />;
  return (
    <video
      ref={video}
      class="picture"
      src={url(`files/${file}/video`)}
      muted
      playsInline
      aria-label="The picture"
      onError={() => setNative(false)}
      onLoadedMetadata={(event) => (event.currentTarget.videoWidth ? follow() : setNative(false))}
    />
  );
}

function Stills({ file }: { file: string }) {
  const wanted = useComputed(() => Math.floor(player.time.value * 4) / 4).value;
  const asked = useRef(wanted);
  const [loaded, setLoaded] = useState<number>();
  if (loaded === asked.current) asked.current = wanted; // one request at a time
  const done = () => setLoaded(asked.current);
  return (
    <img
      class="picture"
      alt="The recording at this moment"
      src={url(`files/${file}/frame`, { t: asked.current })}
      onLoad={done}
      onError={done}
    />
  );
}
