"""Bytes to text, as a browser does it: by the byte-order mark, or else by Firefox's detector."""

import webencodings
from chardetng_py import detect


def decoded(content: bytes) -> str:
    # The two libraries name the Thai code page differently.
    return webencodings.decode(content, detect(content, allow_utf8=True).replace("cp874", "windows-874"))[0]
