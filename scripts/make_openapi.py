"""Print the web app's OpenAPI description, from which the page's types are made."""

import json
import tempfile

from raadi import Archive
from raadi.web import create_app

with tempfile.TemporaryDirectory() as folder, Archive(folder) as archive:
    print(json.dumps(create_app(archive).openapi()))
