"""The picture of a recording that has one."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from raadi.errors import NotFoundError, UnreadableError
from raadi.readers.audio import opened

_WIDTH = 640


def has_picture(path: Path) -> bool:
    try:
        with opened(path) as (container, _):
            return _track(container) is not None
    except UnreadableError, OSError:
        return False


def frame(path: Path, seconds: float) -> bytes:
    """As JPEG."""
    with opened(path) as (container, _):
        if (track := _track(container)) is None:
            raise NotFoundError(f"{path.name} has no picture")
        time, picture = (container.start_time or 0) / av.time_base + seconds, None
        try:
            container.seek(int(time / track.time_base), stream=track)
            for picture in container.decode(track):
                if (picture.time or 0) >= time:
                    break
            if picture is None:
                raise NotFoundError(f"{path.name} has no picture at that time")
            return _jpeg(picture, track.display_aspect_ratio or Fraction(picture.width, picture.height))
        except av.FFmpegError as error:
            raise UnreadableError(f"its picture cannot be decoded: {error}") from error


def _track(container: av.container.InputContainer) -> Any:
    """An album's cover is no moving picture."""
    moving = (own for own in container.streams.video if not own.disposition & av.stream.Disposition.attached_pic)
    return next((own for own in moving if own.codec_context is not None), None)


def _jpeg(picture: av.VideoFrame, shape: Fraction) -> bytes:
    encoder: Any = av.CodecContext.create("mjpeg", "w")
    encoder.width, encoder.height = _WIDTH, min(max(round(_WIDTH / shape / 2) * 2, 2), 4 * _WIDTH)
    encoder.pix_fmt, encoder.time_base, encoder.options = "yuvj420p", Fraction(1, 25), {"qmin": "4", "qmax": "4"}
    scaled = picture.reformat(encoder.width, encoder.height, encoder.pix_fmt)
    scaled.pts = None
    return b"".join(map(bytes, [*encoder.encode(scaled), *encoder.encode(None)]))
