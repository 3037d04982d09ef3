"""Searching and listening in the page, in a real browser."""

import csv
import io
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import SAMPLES, silence, srt, write_audio
from pages import browser, delayed, downloaded, expect, first_time_played, focused, only_chromium, page, sound_state
from servers import served

from raadi import Archive

HOSTILE = "&lt;img src=x onerror=\"document.title='hacked'\"&gt; &lt;script&gt;alert(1)&lt;/script&gt;"
__all__ = ["browser", "page"]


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


def ask(page, text):
    page.get_by_role("searchbox", name="Question").fill(text)
    page.keyboard.press("Enter")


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
    page.get_by_label("Kind", exact=True).select_option("document")
    expect(page.locator(".source h2", has_text="harbour.opus")).to_have_count(0)
    page.go_back()
    page.go_back()
    page.reload()
    expect(page.locator("mark", has_text="rains").first).to_be_visible()
    page.get_by_role("link", name="More like this").first.click()
    expect(page.locator(".source h2").first).not_to_have_text("The long dry season")


@only_chromium
def test_a_spoken_search_stops_on_silence_and_shows_what_it_heard(page, site):
    page.goto(site[0])
    page.get_by_role("button", name="Ask by voice").click()
    expect(page.get_by_role("searchbox", name="Question")).to_have_value(re.compile("fishing boats"), timeout=25_000)
    expect(page.locator(".source h2").first).to_have_text("harbour.opus")


def test_changing_the_concepts_changes_the_hits(page, site):
    page.goto(f"{site[0]}?q=beacon")
    page.get_by_role("link", name="weaker hit").click()
    expect(page.locator("mark", has_text="lighthouse")).to_have_count(1)
    page.get_by_text("How the question was understood").click()
    page.get_by_role("button", name="Remove lighthouse").click()
    expect(page.locator("mark", has_text="lighthouse")).to_have_count(0)
    page.goto(f"{site[0]}?q=wet")
    page.get_by_text("How the question was understood").click()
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


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_no_view_has_a_serious_axe_finding_or_overflows(page, site, scheme, width):
    if page.context.browser.browser_type.name == "chromium":
        page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    steps = [
        ("", None, ".welcome"),
        ("?view=files", None, ".listing a"),
        ("?q=the+wells+ran+dry+in+1974", ".understanding summary", ".concept"),
        ("?q=wells&kind=recording", "text=Transcript", ".word"),
        ("?q=wells&kind=recording", "text=Transcript >> nth=0", ".edit"),
        ("?q=flamingo", ".said", ".document"),
        ("?view=find&q=wells", None, ".said"),
        ("?view=names", None, ".listing a"),
        ("?view=replace&q=Garbaharey&heard=wells", None, ".said"),
        ("?view=notes", None, "#outcome"),
    ]
    for address, click, ready in steps:
        page.goto(site[0] + address)
        if click:
            page.locator(click).first.click()
        page.wait_for_selector(ready)
        if ready == ".edit":
            page.locator(ready).first.click()
            page.get_by_text("What is on this tape?").click()
        found = Axe().run(page).response["violations"]
        assert [
            (rule["id"], rule["nodes"][0]["html"]) for rule in found if rule["impact"] in ("serious", "critical")
        ] == []
        assert page.evaluate(
            "[...document.querySelectorAll('html, .pane')].every((e) => e.scrollWidth <= e.clientWidth)"
        )


def question(page):
    return page.get_by_role("searchbox", name="Question")


def open_files(page, site):
    page.goto(f"{site[0]}?view=files")
    page.wait_for_selector(".listing a")


def test_a_new_view_takes_the_focus_unless_a_question_is_being_typed(page, site):
    open_files(page, site)
    page.get_by_role("link", name="Search").click()
    question(page).fill("light")
    page.wait_for_selector(".welcome")
    assert focused(page) == "Question"
    page.keyboard.type("house\n")
    expect(page.locator(".source h2").first).to_have_text("harbour.opus")
    page.get_by_role("link", name="Files").click()
    expect(page.locator("#list")).to_be_focused()


def test_a_slow_search_returns_the_focus_to_its_button_only_if_it_was_still_there(page, site):
    page.goto(f"{site[0]}?q=wet")
    page.get_by_text("How the question was understood").click()
    page.get_by_role("button", name="Opposite").click()
    expect(page.get_by_role("button", name="Opposite", pressed=True)).to_be_focused()
    with delayed(page, "api/explain"):
        page.get_by_role("button", name="Broader").click()
        question(page).fill("camels")
    page.get_by_role("button", name="Broader", pressed=True).wait_for()
    assert focused(page) == "Question"


def test_a_reply_for_a_view_that_was_left_changes_nothing(page, site):
    page.goto(f"{site[0]}?q=wells&kind=recording")
    page.wait_for_selector(".source")
    with delayed(page, r"api/files$") as wait_for_request:
        page.get_by_role("link", name="Files").click()
        wait_for_request()
        page.go_back()
    assert page.get_by_label("Kind", exact=True).input_value() == "recording"


def test_a_slow_spoken_question_does_not_replace_one_that_was_typed_since(page, site):
    page.goto(site[0])
    with delayed(page, "api/search") as wait_for_request:
        page.get_by_role("button", name="Ask by voice").click()
        wait_for_request()
        question(page).fill("camels")
    assert (question(page).input_value(), page.url) == ("camels", site[0])


def test_space_after_a_click_on_a_hit_pauses_and_the_transcript_opens_beside_it(page, site):
    page.goto(f"{site[0]}?q=when+did+they+sell+their+goats")
    began = first_time_played(page)
    page.locator(".said").first.click()
    assert began() > 10
    expect(page.locator("#file .word.found").first).to_be_in_viewport()
    expect(page.locator("#list .said").first).to_be_visible()
    page.keyboard.press("Space")
    assert sound_state(page)["paused"]
    page.keyboard.press("Space")
    assert not sound_state(page)["paused"]


def test_a_filter_keeps_the_question_that_is_being_typed(page, site):
    page.goto(site[0])
    question(page).fill("wells")
    page.get_by_label("Kind", exact=True).select_option("recording")
    expect(page.locator("mark", has_text="wells").first).to_be_visible()
    assert question(page).input_value() == "wells"


def test_a_slow_search_shows_that_it_works_and_a_failed_one_can_be_tried_again(page, site):
    page.goto(f"{site[0]}?q=wells")
    page.wait_for_selector(".hit")
    with delayed(page, "api/explain"):
        ask(page, "lighthouse xylophones")
        expect(page.locator("#outcome")).to_have_text("Searching…")
        expect(page.locator("[aria-busy=true] .hit").first).to_be_visible()
    expect(page.get_by_text("Nowhere in the archive")).to_contain_text("xylophones")
    page.route("**/api/explain*", lambda route: route.abort(), times=1)
    ask(page, "tuna")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    assert page.locator(".hit").count() == 0
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("mark", has_text="tuna")).to_be_visible()


def test_every_place_is_listed_and_saved_and_back_finds_the_same_scroll(page, site):
    page.goto(f"{site[0]}?q=happened")
    page.get_by_role("link", name="Every place").click()
    expect(page.locator("#outcome")).to_have_text("300 places in 1 source")
    page.locator("#list").evaluate("(pane) => pane.scrollTo(0, 9000)")
    page.wait_for_timeout(600)
    top = """(pane) => [...pane.querySelectorAll("[data-row]")]
        .find((row) => row.getBoundingClientRect().top > 200)?.dataset.row"""
    row = page.locator("#list").evaluate(top)
    page.get_by_role("link", name="Files").click()
    for come_back in (page.go_back, page.reload):
        come_back()
        page.wait_for_function(f"""() => ({top})(document.querySelector("#list")) === "{row}" """)
    _, sheet = downloaded(page, page.get_by_role("button", name="Save all").click)
    rows = list(csv.DictReader(io.StringIO(sheet.decode("utf-8-sig"))))
    assert (len(rows), rows[0]["matched"]) == (300, "happened")


def test_the_listening_position_outlives_a_reload_and_back(page, site):
    page.goto(f"{site[0]}?q=spring+rains")
    page.get_by_role("link", name="Transcript").first.click()
    page.locator(".word", has_text="goats").click()
    page.keyboard.press("k")
    page.reload()
    expect(page.locator("#clock")).to_have_text(re.compile("^0:2"))
    page.get_by_role("link", name="Files").click()
    page.get_by_label("Filter the files").fill("harb")
    page.get_by_role("link", name="harbour.opus").click()
    expect(page.locator("#clock")).to_have_text(re.compile("^0:00"))
    page.go_back()
    expect(page.get_by_label("Filter the files")).to_have_value("harb")
    page.go_back()
    expect(page.locator("#clock")).to_have_text(re.compile("^0:2"))


@pytest.mark.parametrize("how", ["twice", "leave"])
def test_the_microphone_is_off_when_it_is_shown_as_off(page, site, how):
    page.goto(site[0])
    page.evaluate("""() => { const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        window.tracks = [];
        navigator.mediaDevices.getUserMedia = async (wanted) => {
            const stream = await ask(wanted);
            await new Promise((resolve) => setTimeout(resolve, 300));
            tracks.push(...stream.getTracks());
            return stream } }""")
    page.get_by_role("button", name="Ask by voice").click(click_count=2 if how == "twice" else 1)
    if how == "leave":
        page.get_by_role("link", name="Files").click()
    page.wait_for_function("() => tracks.length && tracks.every((track) => track.readyState === 'ended')", timeout=3000)
    assert page.locator("#mic[aria-pressed=true]").count() == 0


def test_a_link_without_the_token_asks_for_it_and_still_leads_there(page, site):
    with served(site[1].path, "--token", "a-secret-of-some-length") as url:
        page.goto(url.split("?")[0] + "?q=tuna")
        page.get_by_label("Token").fill("a-secret-of-some-length")
        page.keyboard.press("Enter")
        expect(page.locator("mark", has_text="tuna")).to_be_visible()
        page.close()
