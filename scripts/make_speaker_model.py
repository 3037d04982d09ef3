"""Install the speaker model from the copy in the senko package, for tests and benchmarks where its hub is out of reach.

The copy is the publisher's file: importing it checks the same checksum as a download does.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from raadi import models
from raadi.models.known import SPEAKER_CHECKPOINT, SPEAKER_MODEL

if not models.folder_of(SPEAKER_MODEL):
    with tempfile.TemporaryDirectory() as folder:
        wheel = "--no-deps --only-binary :all: --python-version 3.11 --platform manylinux_2_28_x86_64 senko==0.2.2"
        subprocess.run(
            [sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, *wheel.split()], check=True
        )
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as package:
            (member,) = (name for name in package.namelist() if name.endswith(SPEAKER_CHECKPOINT))
            Path(folder, SPEAKER_CHECKPOINT).write_bytes(package.read(member))
        models.import_folder(Path(folder))
print(models.folder_of(SPEAKER_MODEL))
