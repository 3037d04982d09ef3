import io
import re
import shutil

import av
import numpy as np
import pytest
from conftest import DROUGHT, HARBOUR, QUESTION, TINY, run, silence, sound, srt, tape, write, write_audio
from fastapi.testclient import TestClient
from jsonschema import Draft202012Validator
from servers import served

from raadi.readers.audio import RATE, Audio
from raadi.web import create_app


@pytest.fixture
def client(fill):
    archive = fill(
        a="Camels need water.", page_html="<p>Goats<script>alert(1)</script>", tape_srt=srt((1, 3, "=1+1 wells"))
    )
    with TestClient(create_app(archive), "http://localhost:8765") as client:
        yield client


def test_the_reply_is_what_the_library_gives(client, archive):
    reply = client.get("/api/search", params={"q": "camel", "k": 1, "method": "keyword"}).json()
    (hit,) = archive.search("camel", method="keyword")
    assert reply["query"] == "camel"
    assert [(shown["path"], shown["score"], shown["at"]) for shown in reply["hits"]] == [(hit.path, hit.score, None)]
    assert {"get", "post"} == client.get("/api/openapi.json").json()["paths"]["/api/search"].keys()
    assert '"\'=1+1 wells"' in client.get("/api/find?q=wells&format=csv").text


def test_every_route_has_a_response_model_that_its_replies_fit(client, archive, folder):
    tape(folder / "tape.wav", 1)
    write(folder / "tape.srt", srt((1, 3, "Amina: The wells of Garbaharey"), (4, 6, "Cali: ran dry in Gedo")))
    archive.add(folder, transcripts_only=True)
    description, tried = client.get("/api/openapi.json").json(), set()
    (hit,) = client.get("/api/find?q=wells").json()["hits"]

    def call(method, route, json=None, **values):
        path = f"/api/{route}"
        reply = client.request(method, path.format(**hit), params=values, json=json).raise_for_status()
        schema = description["paths"][path][method]["responses"][str(reply.status_code)]["content"]["application/json"]
        Draft202012Validator(schema["schema"] | {"components": description["components"]}).validate(reply.json())
        tried.add(path)
        return reply.json()

    first, second = call("get", "files/{file}")["segments"]
    halves = call("post", "files/{file}/split", {"segment": first, "at": 4})
    call("post", "files/{file}/join", halves)
    call("post", "files/{file}/corrections", {"segment": second, "text": "ran dry"})
    call("post", "files/{file}/notes", {"on": {"words": "wells"}, "tags": ["water"]})
    call("post", "files/{file}/citation", {"start": 1})
    call("post", "gloss", {"text": "biyo", "language": "so"})
    values = {
        "q": "the dry wells",
        "name": "Garbahaarrey",
        "passage": client.get("/api/find?q=wells").json()["hits"][0]["passage"],
    }
    hit["passage"] = values["passage"]
    for path, methods in description["paths"].items():
        for operation in methods.values():
            success = next(reply for code, reply in operation["responses"].items() if code.startswith("2"))
            assert "204" in operation["responses"] or all(own["schema"] for own in success["content"].values()), path
        if path not in tried and "application/json" in methods.get("get", {}).get("responses", {}).get("200", {}).get(
            "content", {}
        ):
            own = {"start": 0, "end": 9} if "{file}" in path else {"into": "so"} if "gloss" in path else values
            call(
                "get", path.removeprefix("/api/"), **own | ({"q": "wells"} if path.endswith(("find", "places")) else {})
            )


def test_only_folders_within_the_roots_can_be_listed_or_indexed(archive, folder, tmp_path):
    (outside := tmp_path / "private").mkdir()
    (folder / "link").symlink_to(outside)
    (folder / "tapes").mkdir()
    with TestClient(create_app(archive, roots=[folder]), "http://localhost") as client:
        assert client.get("/api/folders", params={"path": str(folder)}).json()["folders"] == [str(folder / "tapes")]
        for path in map(str, (outside, folder / "link", folder / "../private", f"{folder}-2", f"{folder}/\0")):
            assert client.get("/api/folders", params={"path": path}).status_code == 404
            assert client.post("/api/folders", json={"folder": path}).status_code == 404


def test_a_passage_is_glossed(client, archive, tmp_path):
    archive.add(write(tmp_path / "so.txt", "Madaxweynaha cusub"), language="so")
    (hit,) = client.get("/api/search?q=president&language=so").json()["hits"]
    assert client.get(f"/api/passages/{hit['passage']}/gloss").json() == [[0, 12, "president"], [13, 18, "new"]]
    assert client.get(f"/api/passages/{hit['passage']}/gloss?into=fr").status_code == 400


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.ogg", "libopus"), ("a.mp4", "aac")])
def test_what_browsers_record_is_heard_also_when_cut_short(client, archive, tmp_path, name, codec):
    archive.add(HARBOUR, model=TINY)
    options = {"movflags": "frag_keyframe+empty_moov", "frag_duration": "500000"} if codec == "aac" else {}
    file = write_audio(
        tmp_path / name, np.concatenate([sound(QUESTION), sound(DROUGHT)[: 2 * RATE]]), 48_000, codec, options
    )
    content = file.read_bytes()
    reply = client.post(
        "/api/search", files={"audio": ("blob", content[: len(content) * 4 // 5])}, data={"k": 1}
    ).json()
    assert "boats" in reply["query"]
    assert [hit["path"] for hit in reply["hits"]] == [str(HARBOUR)]


def test_other_sites_are_refused(client):
    for headers in (
        {"host": "evil.example"},
        {"host": "10.0.0.5"},
        {"origin": "http://evil.example"},
        {"origin": "null"},
        {"origin": "http://localhost:9999"},
        {"sec-fetch-site": "cross-site"},
    ):
        assert client.get("/api/search?q=camel", headers=headers).status_code == 403
        assert client.post("/api/uploads", headers=headers).status_code == 403
    assert client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}).status_code == 200
    policy = client.get("/api/status", headers={"origin": "http://localhost:8765"}).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_a_token_guards_everything(archive):
    with TestClient(create_app(archive, "a-secret-of-some-length"), "http://192.0.2.1:8765") as client:
        for path in ("/", "/main.js", "/api/status", "/?token=wrong", "/api/openapi.json"):
            assert client.get(path).status_code == 401
        assert client.get("/api/status", headers={"authorization": "Bearer a-secret-of-some-length"}).status_code == 200
        assert client.get("/?token=a-secret-of-some-length&q=x").url.query == b"q=x"
        assert client.get("/api/status").status_code == 200
        assert client.get("/api/status", headers={"host": "evil.example"}).status_code == 403


def test_a_token_is_made_up_for_any_other_name_and_a_taken_port_is_named(archive):
    with served(archive.path, "--name", "archive.example") as url:
        assert re.search(r"token=[\w-]{30}", url)
        assert "--port" in run("serve", "--port", re.search(r":(\d+)", url)[1], status=1).stderr


def test_only_files_of_the_catalogue_are_served_and_never_as_pages(client, archive, folder):
    file = client.get("/api/search?q=goats").json()["hits"][0]["file"]
    reply = client.get(f"/api/files/{file}/original")
    assert (reply.headers["content-type"], reply.headers["content-disposition"][:10]) == (
        "application/octet-stream",
        "attachment",
    )
    archive.remove(folder / "page.html")
    for path in (f"/api/files/{file}/original", "/api/files/..%2Fcatalogue.sqlite/original", "/..%2F__init__.py"):
        assert client.get(path).status_code == 404


def test_limits_and_bad_input_get_a_cause(client, tmp_path):
    long = write_audio(tmp_path / "long.wav", silence(61)).read_bytes()
    upload = client.post("/api/uploads").json()["id"]
    for reply, status, cause in [
        (client.get("/api/search", params={"q": "x" * 10_001}), 400, "10,000"),
        (client.get("/api/search?q=x&k=1001"), 400, "1000"),
        (client.get("/api/search?q=x&method=best"), 400, "fused"),
        (client.get("/api/search?q=x&where=colour%3Dred"), 400, "colour"),
        (client.get("/api/similar?passage=nothing"), 404, "search again"),
        (client.post("/api/search", files={"audio": b"not sound"}), 422, "not audio"),
        (client.post("/api/search", files={"audio": long}), 422, "60 seconds"),
        (client.post("/api/search", files={"audio": bytes(26 << 20)}), 413, "at most"),
        (client.post("/api/files/x/undo", content=iter([bytes(1 << 20)])), 413, "at most"),
        (client.put(f"/api/uploads/{upload}/file?name={'a/' * 20}b.txt", content=b"x"), 400, "19 folders"),
        (client.get("/api/folders?path=/"), 404, "raadi serve"),
        (client.patch("/api/notes/1", json={"text": "x"}), 404, "no note"),
        (client.get("/api/soundalikes?name=+"), 400, "give a word"),
    ]:
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text


def test_an_upload_stays_in_its_folder_and_overwrites_nothing(client, archive):
    upload = client.post("/api/uploads").json()["id"]
    for name in ("../../a.txt", "..\\..\\a.txt", ".hidden.txt"):
        files = client.put(f"/api/uploads/{upload}/file", params={"name": name}, content=b"x").json()["files"]
    assert files == ["a.txt", "a (2).txt", "_hidden.txt"]
    assert sorted(file.name for file in (archive.path / "uploads" / upload).glob("[!.]*")) == sorted(files)


def test_a_variable_bitrate_mp3_is_served_with_a_table_of_times(client, archive, folder):
    tape = np.concatenate([silence(60), sound(HARBOUR)])
    with av.open(str(folder / "tape.mp3"), "w", container_options={"write_xing": "0"}) as container:
        stream = container.add_stream(
            "libmp3lame", 44_100, layout="mono", options={"flags": "+qscale", "global_quality": "400"}
        )
        frame = av.AudioFrame.from_ndarray(tape[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    archive.add(folder)
    address = f"/api/files/{client.get('/api/find?q=wells').json()['hits'][0]['file']}/audio"
    served_sound = np.concatenate(list(Audio(io.BytesIO(client.get(address).content))))
    assert np.argmax(np.abs(served_sound) > 0.1) == pytest.approx(np.argmax(np.abs(tape) > 0.1), abs=RATE // 10)
    reply = client.get(address, headers={"range": "bytes=4-7"})
    assert (reply.status_code, reply.content) == (206, b"ftyp")
    shutil.move(folder / "tape.mp3", folder / "elsewhere")
    assert "out of reach" in client.get(address).json()["detail"]
