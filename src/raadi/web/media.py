"""Routes for a recording's sound and picture."""

from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from raadi.readers import video
from raadi.times import clock
from raadi.web.playback import playable
from raadi.web.shapes import Named, Opened, Seconds, binary, download

router = APIRouter(prefix="/files/{file}", tags=["media"])


@router.get("/audio", **binary("audio/*"))
def audio(archive: Opened, entry: Named, convert: bool = False) -> Response:
    """Its sound in a form that browsers play and seek exactly. Ranges are served. `convert` forces plain WAV."""
    entry = archive.within_reach(entry.path)
    path, kind = playable(Path(entry.path), archive.home.cache, convert or bool(entry.note))
    return FileResponse(path, media_type=kind)


@router.get("/waveform", **binary("application/octet-stream"))
def waveform(archive: Opened, entry: Named) -> Response:
    """Its level in decibels, a byte for each tenth of a second."""
    return Response(archive.waveform(entry.path), media_type="application/octet-stream")


@router.get("/clip", **binary("audio/wav"))
def clip(archive: Opened, entry: Named, start: Seconds, end: Seconds) -> Response:
    """Exactly the sound between two times."""
    name = f"{Path(entry.path).stem} {clock(start).replace(':', '.')}.wav"
    return download(archive.clip(entry.path, start=start, end=end), name, "audio/wav")


@router.get("/video", **binary("video/*"))
def moving_picture(archive: Opened, entry: Named) -> Response:
    """The file as it is, for a browser that knows its codec."""
    path = Path(archive.within_reach(entry.path).path)
    return FileResponse(path, media_type="video/webm" if path.suffix.lower() in (".webm", ".mkv") else "video/mp4")


@router.get("/frame", **binary("image/jpeg"))
def frame(archive: Opened, entry: Named, t: Seconds) -> Response:
    """Its picture at a time, whatever the codec."""
    return Response(video.frame(Path(archive.within_reach(entry.path).path), t), media_type="image/jpeg")
