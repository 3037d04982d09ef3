"""Sound that a browser plays, and seeks in exactly."""

from pathlib import Path

import av

from raadi.errors import UnreadableError
from raadi.exports.hits import LISTENING_RATE, write_wave
from raadi.readers.audio import Audio, opened
from raadi.readers.parts import parts_of
from raadi.store.cache import cached

_MOST_SECONDS = (1 << 32) // (2 * LISTENING_RATE)  # that a WAV file can hold
# Containers with an exact index of times, and the codecs in them that browsers know.
_NATIVE = {
    "wav": ("audio/wav", {"pcm_s16le", "pcm_s24le", "pcm_f32le", "pcm_u8"}),
    "flac": ("audio/flac", {"flac"}),
    "ogg": ("audio/ogg", {"opus", "vorbis"}),
    "mov": ("audio/mp4", {"aac"}),
    "matroska": ("audio/webm", {"opus", "vorbis"}),
}


def playable(path: Path, cache: Path, convert: bool) -> tuple[Path, str]:
    """A file and its media type: the recording itself where that will do."""
    with opened(path) as (container, tracks):
        name, codec = container.format.name.split(",")[0], tracks[0].codec_context.codec.canonical_name
        # Only our own mix is sure to hold every microphone.
        convert = convert or len(tracks) > 1 or tracks[0].codec_context.channels > 2 or bool(parts_of(path))
    kind, codecs = _NATIVE.get(name, ("", set()))
    if codec in codecs and not convert:
        return path, kind
    # Browsers guess their place in an MP3 from its bitrate. The same frames in MP4 have a table of times.
    repack = name == codec == "mp3" and not convert
    if repack:
        return cached(cache, path, "mp4", _repack), "audio/mp4"
    return cached(cache, path, "wav", _decode), "audio/wav"


def _repack(path: Path, target: Path) -> None:
    try:
        with (
            opened(path) as (source, tracks),
            av.open(str(target), "w", "mp4", container_options={"movflags": "faststart", "strict": "-1"}) as sink,
        ):
            stream = sink.add_stream_from_template(tracks[0], opaque=True)
            origin = round((source.start_time or 0) / av.time_base / (tracks[0].time_base or 1))
            for packet in source.demux(tracks[0]):
                if packet.pts is not None and packet.size:
                    packet.stream, packet.pts, packet.dts = stream, packet.pts - origin, packet.pts - origin
                    sink.mux(packet)
    except av.FFmpegError as error:
        raise UnreadableError(f"it cannot be repacked: {error}") from error


def _decode(path: Path, target: Path) -> None:
    audio = Audio(path, LISTENING_RATE)
    if audio.duration > _MOST_SECONDS:
        raise UnreadableError(f"a recording in this format can be played if it is under {_MOST_SECONDS // 3600} hours")
    with target.open("wb") as file:
        write_wave(file, audio)
