"""Correcting, naming, marking and quoting in the page, in a real browser."""

import io
import json
import re
import wave

import av
import numpy as np
import pytest
from conftest import DROUGHT, TINY, correct, sound, srt, tape, texts, write, write_audio
from pages import browser, delayed, downloaded, expect, focused, page, sound_state
from servers import served

from raadi import Archive

__all__ = ["browser", "page"]
CUES = [
    (1, 4, "Amina: We left Garbaharey at dawn."),
    (5, 8, "Cali: Where did you go? To the river."),
    (9, 12, "Amina: We never saw Garbaharey again."),
]
FRENCH = [(1, 4, "Nous sommes partis à l'aube."), (5, 8, "Où êtes-vous allés? À la rivière.")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Archive(tmp_path_factory.mktemp("desk") / "archive") as archive, served(archive.path) as url:
        yield url, archive


@pytest.fixture
def desk(site, page, folder):
    """Opens a new tape with these transcripts, and gives its path."""
    url, archive = site

    def desk(seconds=14, **transcripts):
        path = tape(folder / "tape.wav", list(folder.parent.name.encode()), seconds)
        for suffix, text in (transcripts or {"srt": srt(*CUES)}).items():
            write(folder / f"tape.{suffix.replace('_', '.')}", text)
        archive.add(folder, transcripts_only=True, embeddings=False)
        page.goto(f"{url}?file={archive.links([str(path)])[str(path)]}")
        page.wait_for_selector(".word")
        return path

    yield desk
    archive.remove(folder, forget=True)


def edit(page, time):
    page.get_by_role("button", name=f"Edit the text at {time}").first.click()
    expect(field := page.get_by_label("What is said")).to_be_focused()
    return field


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def select(page, first, last):
    page.evaluate(
        """([first, last]) => { const words = [...document.querySelectorAll(".word")];
        const [a, b] = [first, last].map((text) => words.find((word) => word.textContent === text).firstChild);
        getSelection().setBaseAndExtent(a, 1, b, b.length - 1) }""",
        [first, last],
    )


def test_typing_is_saved_as_it_goes_and_the_cursor_stays(page, desk, site):
    path, field = desk(), edit(page, "0:01")
    page.keyboard.press("Home")
    with delayed(page, "/corrections") as wait_for_request:
        page.keyboard.type("So  ")
        wait_for_request()
        page.keyboard.type("then ")
    saved(page)
    page.keyboard.type("yes ")
    expect(field).to_have_value("So  then yes We left Garbaharey at dawn.")
    page.keyboard.press("Enter")
    saved(page)
    assert texts(site[1], path)[0] == "So then yes We left Garbaharey at dawn."
    page.keyboard.press("Space")
    assert (sound_state(page)["paused"], field.count()) == (False, 0)
    page.keyboard.press("Control+z")
    expect(page.locator(".segment p").first).to_have_text("We left Garbaharey at dawn.")


def test_a_slow_save_leaves_the_next_passage_that_is_being_typed(page, desk, site):
    path = desk()
    edit(page, "0:01")
    with delayed(page, "/corrections"):
        page.keyboard.type(" One")
        page.keyboard.press("Control+Enter")
        page.keyboard.type("Two ")
    page.keyboard.type("three ")
    saved(page)
    assert texts(site[1], path)[:2] == ["We left Garbaharey at dawn. One", "Two three Where did you go? To the river."]


@pytest.mark.parametrize("how", ["reload", "link", "lost answer"])
def test_typing_outlives_failing_requests(page, desk, site, how):
    path = desk()
    if how == "lost answer":
        correct(site[1], path, "dawn.", "dawn. First")
    page.route("**/corrections", lambda route: route.abort())
    edit(page, "0:01")
    page.keyboard.type(" First")
    expect(page.get_by_role("alert")).to_contain_text("Not saved at 0:01")
    page.keyboard.type(" second")
    page.reload() if how == "reload" else page.get_by_role("link", name="Notes").click()
    expect(page.get_by_role("alert")).to_contain_text("First second")
    page.unroute("**/corrections")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert texts(site[1], path)[0] == "We left Garbaharey at dawn. First second"


def test_with_two_tiers_the_keys_and_a_conflict_keep_to_the_right_one(page, desk, site):
    path, archive = desk(srt=srt(*CUES), fr_srt=srt(*FRENCH)), site[1]
    assert page.locator(".line").nth(1).locator(".segment").count() == 2
    page.locator(".word", has_text="partis").click()
    page.keyboard.press("k")
    expect(page.locator(".word.now")).to_have_count(2)
    page.keyboard.press("e")
    expect(page.get_by_label("What is said")).to_have_value(FRENCH[0][2])

    correct(archive, path, "sommes", "étions")
    page.keyboard.type(" hier")
    expect(page.get_by_role("alert")).to_contain_text("Nous étions partis")
    edit(page, "0:09")
    page.keyboard.type(" Never.\n")
    expect(page.locator(".corrected")).to_have_count(2)
    page.get_by_role("button", name="Save mine").click()
    saved(page)
    assert sorted(text for text in texts(archive, path) if "dawn" in text or "aube" in text) == [
        "Nous sommes partis hier à l'aube.",
        "We left Garbaharey at dawn.",
    ]


def test_of_two_who_talk_at_once_the_one_that_was_clicked_is_edited_and_named(page, desk, site):
    path = desk(srt=srt((1, 9, "Amina: We walked and walked for days."), (2, 8, "Cali: Yes I know that road.")))
    page.locator(".word", has_text="days").click()
    page.keyboard.press("k")
    page.locator(".word", has_text="and").click()
    page.keyboard.press("k")
    page.keyboard.press("s")
    page.keyboard.type("Hodan\n")
    expect(page.locator(".segment .who")).to_have_text(["Hodan", "Cali"])
    page.keyboard.press("e")
    expect(page.get_by_label("What is said")).to_have_value("We walked and walked for days.")
    assert [segment.speaker for segment in site[1].transcript(path).segments] == ["Hodan", "Cali"]


def test_split_name_join_and_undo_by_keyboard_with_typing_meanwhile(page, desk, site):
    path, field = desk(), edit(page, "0:05")
    for _ in "To the river.":
        page.keyboard.press("ArrowLeft")
    with delayed(page, "/split") as wait_for_request:
        page.keyboard.press("Shift+Enter")
        wait_for_request()
        page.keyboard.type("Oh ")
    expect(field).to_have_value("Oh To the river.")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Done"
    page.get_by_role("button", name="Speaker", exact=True).press("Enter")
    page.keyboard.type("Amina\n")
    expect(page.locator(".segment").nth(2).locator(".who")).to_have_text("Amina")
    field.press("End")
    page.keyboard.press("Delete")
    expect(field).to_have_value("Oh To the river. We never saw Garbaharey again.")
    for _ in range(4):
        page.get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator(".corrected")).to_have_count(0)
    assert [f"{s.speaker}: {s.text}" for s in site[1].transcript(path).segments] == [text for *_, text in CUES]


def test_keys_and_clicks_during_a_slow_or_failed_split_go_where_they_were_meant(page, desk, site):
    path = desk()
    edit(page, "0:05").evaluate("(field) => field.setSelectionRange(18, 18)")
    with delayed(page, "/split") as wait_for_request:
        page.keyboard.press("Shift+Enter")
        wait_for_request()
        page.keyboard.type("Ohh")
        page.keyboard.press("Backspace")
        page.keyboard.type(" ")
        page.locator(".word", has_text="never").click()
        page.keyboard.type(" ever")
    held = []
    page.route("**/split", lambda route: held.append(route))
    page.keyboard.press("Shift+Enter")
    page.keyboard.type(" really")
    while not held:
        page.wait_for_timeout(50)
    held[0].abort()
    expect(page.get_by_label("What is said")).to_have_value("We never ever really saw Garbaharey again.")
    saved(page)
    assert texts(site[1], path)[1:3] == ["Where did you go?", "Oh To the river."]


def test_each_opening_of_the_editor_is_a_step_and_typing_on_after_it_does_no_harm(page, desk):
    desk()
    for word in (" One", " Two"):
        edit(page, "0:01")
        page.keyboard.type(f"{word}\n")
        saved(page)
    page.keyboard.type("then he said")
    page.keyboard.press("Control+z")
    expect(page.locator(".segment p").first).to_have_text("We left Garbaharey at dawn. One")


def test_the_keys_for_listening_work_inside_the_text(page, desk):
    def segment(start, text):
        words = [
            {
                "word": f" {word}",
                "start": start + n,
                "end": start + n + 0.9,
                "probability": 0.2 if "z" in word else 0.99,
            }
            for n, word in enumerate(text.split())
        ]
        return {"start": start, "end": words[-1]["end"], "text": text, "words": words}

    desk(json=json.dumps({"segments": [segment(0, "We sold the zheep."), segment(7, "Then the zoats died.")]}))
    field = edit(page, "0:00")
    page.keyboard.press("Home")
    for word in ("sheep", "goats"):
        page.keyboard.press("Control+.")
        page.keyboard.type(word)
    expect(field).to_have_value("Then the goats died.")
    page.keyboard.press("Control+,")
    assert 6.9 < sound_state(page)["currentTime"] < 9
    page.keyboard.press("Escape")
    assert (sound_state(page)["paused"], focused(page)) == (True, "What is said")
    expect(page.locator(".segment p").first).to_have_text("We sold the sheep.")


def test_a_name_that_is_offered_for_a_voice_is_accepted(page, site, folder):
    (url, archive), halves = site, np.array_split(sound(DROUGHT), 2)
    named, other = (str(write_audio(folder / f"{number}.wav", half)) for number, half in enumerate(halves))
    archive.add(folder, model=TINY, language="en", embeddings=False)
    archive.rename_speaker(named, "1", "Amina")
    page.goto(f"{url}?file={archive.links([other])[other]}")
    page.get_by_role("button", name="Accept Amina").click()
    expect(page.locator(".segment .who")).to_have_text(["Amina"])
    archive.remove(folder, forget=True)


def test_one_correction_offers_to_fix_the_name_everywhere(page, desk, site):
    path = desk()
    edit(page, "0:01").fill("We left Garbahaarrey at dawn.")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Fix it everywhere").click()
    page.get_by_label("Replace Garbaharey at 0:10").check()
    page.get_by_role("button", name="Replace 1 place").click()
    expect(page.locator(".segment p").last).to_have_text("We never saw Garbahaarrey again.")
    page.get_by_role("button", name="Undo Garbahaarrey").click()
    expect(page.locator(".segment p").last).to_have_text("We never saw Garbaharey again.")
    assert "Garbahaarrey" in texts(site[1], path)[0]


def test_selected_words_are_quoted_clipped_and_noted(page, desk):
    desk()
    page.get_by_role("button", name="Edit details").click()
    page.get_by_label("title").fill("The dry season")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("The dry season")
    select(page, "dawn.", "you")
    page.get_by_role("button", name="Quote").click()
    expect(page.locator("#citation")).to_contain_text("Cali: Where did you”\nAmina and Cali, The dry season")
    link = page.locator("#citation").text_content().split()[-1]
    start, end = map(float, re.search(r"t=([\d.]+)&end=([\d.]+)", link).groups())
    _, clip = downloaded(page, page.get_by_role("button", name="Save the clip").click)
    with wave.open(io.BytesIO(clip)) as wav:
        assert wav.getnframes() / wav.getframerate() == pytest.approx(end - start, abs=0.01)
    page.goto(link)
    expect(page.locator(".noted")).to_have_text(["dawn.", "Where", "did", "you"])

    select(page, "never", "saw")
    page.keyboard.press("m")
    page.keyboard.type("<b>Why?</b>")
    page.keyboard.press("Tab")
    page.keyboard.type("loss, home\n")
    expect(page.locator(".remark")).to_contain_text("<b>Why?</b>")
    page.get_by_role("link", name="loss").click()
    expect(page.locator("#list .said")).to_contain_text("Amina: “never saw”")
    page.get_by_role("button", name="Delete the note").click()
    expect(page.locator("#list .said")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#list .said")).to_contain_text("never saw")


def test_a_format_can_be_saved_twice_and_arrows_save_nothing(page, desk):
    desk()
    requests = []
    page.on("request", lambda request: "transcript?" in request.url and requests.append(request))
    for _ in range(2):
        page.get_by_role("button", name="Save as").press("Enter")
        for key in ("ArrowDown", "ArrowDown", "ArrowUp", "ArrowUp"):
            page.keyboard.press(key)
        assert downloaded(page, lambda: page.keyboard.press("Enter"))[0] == "tape.docx"
    assert len(requests) == 2


def test_the_text_follows_again_after_a_click_on_a_word(page, desk):
    desk(200, srt=srt(*((n, n + 1, f"Line number{n} of this tape.") for n in range(200))))
    page.locator(".word", has_text="number0").click()
    page.mouse.wheel(0, 400)
    expect(page.get_by_role("button", name="Follow the sound")).to_be_visible()
    page.locator(".word", has_text="number15").first.click()
    expect(page.get_by_role("button", name="Follow the sound")).to_have_count(0)
    page.evaluate("document.querySelector('audio').currentTime = 150")
    expect(page.locator(".word", has_text="number151")).to_be_in_viewport()


def test_a_correction_that_lost_its_words_is_shown(page, desk, site, folder):
    correct(site[1], desk(), "dawn", "noon")
    write(folder / "tape.srt", srt((1, 4, "Amina: Something else altogether."), *CUES[1:]))
    site[1].add(folder, transcripts_only=True, embeddings=False)
    page.reload()
    page.get_by_text("1 correction not in force").click()
    expect(page.locator(".unplaced")).to_contain_text("at noon")
    page.get_by_role("button", name="Discard").click()
    expect(page.locator(".unplaced")).to_have_count(0)


def test_a_transcript_in_another_language_is_glossed(page, desk):
    desk(so_srt=srt((1, 4, "Madaxweynaha cusub")))
    page.get_by_role("button", name="Gloss").click()
    expect(page.locator(".word").first).to_have_attribute("data-gloss", "president")


@pytest.mark.parametrize(("suffix", "codec", "element"), [("webm", "libvpx", "video"), ("avi", "mpeg4", "img")])
def test_a_video_shows_its_picture_whatever_its_codec(page, site, folder, suffix, codec, element):
    url, archive = site
    with av.open(str(path := folder / f"film.{suffix}"), "w") as container:
        picture = container.add_stream(codec, 5, width=64, height=48, pix_fmt="yuv420p")
        track = container.add_stream("libopus" if suffix == "webm" else "pcm_s16le", 48_000, layout="mono")
        for level in [0] * 10 + [255] * 20:
            container.mux(picture.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), level, np.uint8))))
        noise = av.AudioFrame.from_ndarray(np.random.default_rng(0).random((1, 288_000), np.float32), "flt", "mono")
        noise.sample_rate, noise.pts = 48_000, 0
        container.mux([*picture.encode(None), *track.encode(noise), *track.encode(None)])
    archive.add(path, transcripts_only=True)
    page.goto(f"{url}?file={archive.links([str(path)])[str(path)]}&t=5")
    page.wait_for_function(f"""() => {{
        const picture = document.querySelector("{element}.picture"), pen = new OffscreenCanvas(1, 1).getContext("2d");
        if (picture?.videoWidth || picture?.naturalWidth) pen.drawImage(picture, 0, 0, 1, 1);
        return pen.getImageData(0, 0, 1, 1).data[0] > 200 }}""")
    archive.remove(path, forget=True)
