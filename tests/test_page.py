"""The page, in real Chromium."""

import os
import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import DROUGHT, HARBOUR, QUESTION, SAMPLES, silence, sound, srt, write_audio
from playwright.sync_api import expect, sync_playwright
from servers import served

from raadi import Archive

HOSTILE = "&lt;img src=x onerror=\"document.title='hacked'\"&gt; &lt;script&gt;alert(1)&lt;/script&gt;"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    files = shutil.copytree(SAMPLES / "collection", root / "files")
    write_audio(files / "<b>odd & name.wma", silence(30), codec="wmav2")
    (files / "<b>odd & name.srt").write_text(
        srt((2, 5, f"😀 {HOSTILE} pelican"), (20, 24, "وصلت القافلة إلى الميناء")), "utf-8"
    )
    (files / "long.txt").write_text("Nothing of note happened on that day.\n\n" * 300 + "Then a flamingo came.")
    (files / "list.csv").write_text("file,title,date\ndrought.opus,The long dry season,1974-08-02\n")
    with Archive(root / "archive") as archive:
        assert not archive.add(files, model="whisper-base").failed
        with served(archive.path) as url:
            yield url, archive, files


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    voice = write_audio(
        tmp_path_factory.mktemp("mic") / "voice.wav", np.concatenate([silence(1), sound(QUESTION), silence(40)]), 48_000
    )
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={voice}",
    ]
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    context, errors = browser.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1", "data:")) or errors.append(request.url)
    )
    yield context.new_page()
    context.close()
    assert errors == []


def ask(page, text):
    page.get_by_role("searchbox", name="Question").fill(text)
    page.keyboard.press("Enter")


def first_time_played(page):
    """Start listening before the click; the result is where the sound really began."""
    page.evaluate("""() => { window.began = new Promise((resolve) => document.querySelector("audio")
        .addEventListener("playing", (event) => resolve(event.target.currentTime), {once: true})) }""")
    return lambda: page.evaluate("window.began")


def test_a_typed_search_is_kept_in_the_address_and_a_click_plays_the_moment(page, site):
    url, archive, _ = site
    page.goto(url)
    ask(page, "the spring rains failed twice")
    expect(page.locator(".source h2").first).to_have_text("The long dry season")
    expect(page.locator(".hit").first).to_contain_text("by word")
    began = first_time_played(page)
    page.locator(".said").first.click()
    assert 0.2 < archive.search("the spring rains failed twice")[0].at - began() < 1

    ask(page, "lighthouse")
    expect(page.locator(".source h2").first).to_have_text("harbour.opus")
    page.get_by_label("Kind").select_option("document")
    expect(page.locator(".source h2", has_text="harbour.opus")).to_have_count(0)
    page.go_back()
    page.go_back()
    page.reload()
    expect(page.locator("mark", has_text="rains").first).to_be_visible()
    page.get_by_role("link", name="More like this").first.click()
    expect(page.locator(".source h2").first).not_to_have_text("The long dry season")


def test_a_spoken_search_stops_on_silence_and_shows_what_it_heard(page, site):
    page.goto(site[0])
    page.get_by_role("button", name="Ask by voice").click()
    expect(page.get_by_role("searchbox", name="Question")).to_have_value(re.compile("fishing boats"), timeout=25_000)
    expect(page.locator(".source h2").first).to_have_text("harbour.opus")


def test_changing_the_concepts_changes_the_hits(page, site):
    page.goto(f"{site[0]}?q=beacon")
    page.get_by_role("link", name="weaker hit").click()
    expect(page.locator("mark", has_text="lighthouse")).to_have_count(1)
    page.locator("summary").click()
    page.get_by_role("button", name="Remove lighthouse").click()
    expect(page.locator("mark", has_text="lighthouse")).to_have_count(0)
    page.goto(f"{site[0]}?q=wet")
    page.locator("summary").click()
    page.get_by_role("button", name="Opposite").click()
    expect(page.locator("mark", has_text="dry").first).to_be_visible()


def test_the_transcript_follows_the_sound_and_a_word_seeks(page, site):
    url, archive, files = site
    page.goto(f"{url}?q=river")
    page.get_by_role("link", name="The long dry season").click()
    expect(page.locator("#marks button.hit")).not_to_have_count(0)
    began = first_time_played(page)
    page.locator(".word", has_text="families").click()
    start = next(word.start for word in archive.transcript(files / "drought.opus").words if "families" in word.text)
    assert began() == pytest.approx(start, abs=0.15)
    # Three seconds of words, since Playwright looks only about twice a second.
    page.locator(".word.now", has_text=re.compile("days|reach|Garb|where|river|still|had|water")).wait_for()
    page.keyboard.press("]")
    page.keyboard.press("k")
    assert page.evaluate(
        "() => (({paused, playbackRate}) => [paused, playbackRate])(document.querySelector('audio'))"
    ) == [True, 1.25]
    page.get_by_role("button", name="Copy a link").click()
    expect(page).to_have_url(re.compile(r"t=\d"))


def test_a_correction_is_searchable_undoable_and_never_overwritten_unseen(page, site):
    url, archive, _ = site
    tabs = page, page.context.new_page()
    for tab, text in zip(tabs, ("This is the news from Kismaayo.", "This is the weather."), strict=True):
        tab.goto(f"{url}?view=files")
        tab.get_by_role("link", name="harbour.opus").click()
        tab.get_by_role("button", name="Edit the text").first.click()
        tab.get_by_label("What is said").fill(text)
    tabs[0].keyboard.press("Enter")
    expect(page.locator(".corrected")).to_contain_text("Kismaayo")
    expect(page.locator("main")).to_contain_text("Ready for training: 0.0 minutes of English")
    tabs[1].keyboard.press("Enter")
    expect(tabs[1].get_by_role("alert")).to_contain_text("Kismaayo")
    expect(tabs[1].get_by_label("What is said")).to_have_value("This is the weather.")
    assert len(archive.find("Kismaayo")) == 1

    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".segment").first).to_contain_text("coast")
    assert archive.find("Kismaayo") == []


def test_hostile_text_stays_text_and_an_odd_format_plays(page, site):
    page.goto(f"{site[0]}?q=pelican")
    expect(page.locator(".source h2").first).to_have_text("<b>odd & name.wma")
    expect(page.locator("mark").first).to_have_text("pelican")
    began = first_time_played(page)
    page.locator(".said").first.click()
    assert 1 < began() < 2.5
    page.get_by_role("link", name="Transcript").first.click()
    expect(page.locator(".segment").first).to_contain_text("<script>alert(1)</script>")
    assert page.locator("main img, main script, main b").count() == 0
    assert page.locator(".segment p").last.evaluate("(p) => getComputedStyle(p).direction") == "rtl"


def test_a_document_opens_at_its_passage(page, site):
    page.goto(f"{site[0]}?q=flamingo")
    page.locator(".said").first.click()
    expect(page.locator(".document mark")).to_have_text("flamingo")
    expect(page.locator(".document mark")).to_be_in_viewport()


def test_an_empty_archive_invites_files_and_names_each_failure(page, folder, tmp_path):
    (folder / "broken.pdf").write_text("nothing")
    (folder / "tool.exe").write_text("nothing")
    long = write_audio(tmp_path / "long.wav", np.tile(sound(DROUGHT), 60))
    with served(tmp_path / "archive", "--token", "a-secret-of-some-length") as url:
        page.goto(url)
        assert "token" not in page.url
        page.get_by_role("link", name="Add files").click()
        page.get_by_label("Language of the files").select_option("en")
        page.locator("input[type=file]").set_input_files(long)
        expect(page.locator(".job")).to_contain_text("Transcribing")
        page.get_by_role("button", name="Cancel").click()
        expect(page.locator(".job")).to_contain_text("Cancelled")

        page.locator("input[type=file]").set_input_files([HARBOUR, *folder.iterdir()])
        expect(page.locator(".job").first).to_contain_text("Done")
        expect(page.locator(".job").first).to_contain_text("broken.pdf: it is not a PDF")
        expect(page.locator(".job").first).to_contain_text("tool.exe: raadi does not read .exe files")
        dropped = page.evaluate_handle("""() => { const data = new DataTransfer();
            data.items.add(new File(["A market for pelicans."], "note.txt")); return data }""")
        page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
        expect(page.locator(".job").first).to_contain_text("note.txtDone")
        page.get_by_role("link", name="Search").click()
        ask(page, "market")
        expect(page.locator(".source h2")).to_have_text(["note.txt", "harbour.opus"])
        page.close()  # before the server stops, which the page would report
    assert not list(tmp_path.glob("archive/uploads/*/long.wav"))


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 360)])
def test_no_view_has_a_serious_axe_finding_or_overflows(page, site, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    steps = [
        ("", None, ".welcome"),
        ("?view=files", None, ".listing li"),
        ("?q=the+wells+ran+dry+in+1974", "summary", ".concept"),
        ("?q=wells&kind=recording", "text=Transcript", ".word"),
        ("?q=flamingo", ".said", ".document"),
    ]
    for address, click, ready in steps:
        page.goto(site[0] + address)
        if click:
            page.locator(click).first.click()
        page.wait_for_selector(ready)
        found = Axe().run(page).response["violations"]
        assert [
            (rule["id"], rule["nodes"][0]["html"]) for rule in found if rule["impact"] in ("serious", "critical")
        ] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@contextmanager
def delayed(page, pattern):
    """Hold back the requests that match until the block ends. It is given a function that waits for the first."""
    routes, is_open = [], False
    page.route(re.compile(pattern), lambda route: route.continue_() if is_open else routes.append(route))

    def wait_for_request():
        for _ in range(1200):
            if routes:
                return
            page.wait_for_timeout(50)
        pytest.fail(f"no request matched {pattern}")

    yield wait_for_request
    wait_for_request()
    is_open = True
    for route in routes:
        route.continue_()
        route.request.response().finished()
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 200)))")


def question(page):
    return page.get_by_role("searchbox", name="Question")


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.localName")


def open_files(page, site):
    page.goto(f"{site[0]}?view=files")
    page.wait_for_selector(".listing li")


def test_a_new_view_takes_the_focus_unless_a_question_is_being_typed(page, site):
    open_files(page, site)
    with delayed(page, "api/status"):
        page.get_by_role("link", name="Search").click()
        question(page).fill("light")
    page.wait_for_selector(".welcome")
    assert focused(page) == "Question"
    page.keyboard.type("house\n")
    expect(page.locator(".source h2").first).to_have_text("harbour.opus")
    page.get_by_role("link", name="Files").click()
    expect(page.locator("main")).to_be_focused()


def test_a_slow_search_returns_the_focus_to_its_button_only_if_it_was_still_there(page, site):
    page.goto(f"{site[0]}?q=wet")
    page.locator("summary").click()
    page.get_by_role("button", name="Opposite").click()
    expect(page.get_by_role("button", name="Opposite", pressed=True)).to_be_focused()
    with delayed(page, "api/explain"):
        page.get_by_role("button", name="Broader").click()
        question(page).fill("camels")
    page.get_by_role("button", name="Broader", pressed=True).wait_for()
    assert focused(page) == "Question"


def test_a_question_typed_before_the_script_loads_is_kept(page, site):
    with delayed(page, r"main\.js"):
        page.goto(site[0], wait_until="commit")
        question(page).fill("light")
    page.wait_for_selector(".welcome")
    assert question(page).input_value() == "light"


def test_a_slow_status_leaves_a_filter_that_is_being_typed(page, site):
    open_files(page, site)
    with delayed(page, "api/status"):
        page.get_by_role("link", name="Search").click()
        page.get_by_label("Filter by a field").select_option("date")
        page.keyboard.type("197")
    page.wait_for_selector(".welcome")
    assert (focused(page), page.get_by_label("Value of date").input_value()) == ("Value of date", "197")


def test_a_reply_for_a_view_that_was_left_changes_nothing(page, site):
    page.goto(f"{site[0]}?q=wells&kind=recording")
    page.wait_for_selector(".source")
    with delayed(page, "api/status"):
        page.get_by_role("link", name="Files").click()
        page.go_back()
    assert page.get_by_label("Kind").input_value() == "recording"


def test_a_slow_spoken_question_does_not_replace_one_that_was_typed_since(page, site):
    page.goto(site[0])
    with delayed(page, "api/search") as wait_for_request:
        page.get_by_role("button", name="Ask by voice").click()
        wait_for_request()
        question(page).fill("camels")
    assert (question(page).input_value(), page.url) == ("camels", site[0])


def test_a_slow_save_leaves_the_next_correction_that_is_being_typed(page, fill):
    archive = fill(tape_srt=srt((1, 3, "one camel"), (10, 13, "two goats")))
    with served(archive.path) as url:
        open_files(page, [url])
        page.get_by_role("link", name="tape.srt").click()
        page.get_by_role("button", name="Edit the text at 0:01").click()
        with delayed(page, "/corrections"):
            page.keyboard.type("just \n")
            page.get_by_role("button", name="Edit the text at 0:10").click()
            page.get_by_label("What is said").last.fill("three")
        page.wait_for_selector(".corrected")
        page.keyboard.type(" goats")
        assert page.get_by_label("What is said").input_value() == "three goats"
        page.close()
