"""A real browser: Chromium or, with BROWSER_UNDER_TEST=firefox, the system's Firefox."""

import os
import re
import shutil
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from conftest import QUESTION, silence, sound, write_audio
from playwright.sync_api import Error, expect, sync_playwright

IS_FIREFOX = os.environ.get("BROWSER_UNDER_TEST") == "firefox"
only_chromium = pytest.mark.skipif(IS_FIREFOX, reason="Firefox cannot be driven to do this")
expect.set_options(timeout=int(os.environ.get("PAGE_TIMEOUT", 60_000)))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with sync_playwright() as playwright:
        if IS_FIREFOX:
            preferences = {"media.navigator.streams.fake": True, "media.navigator.permission.disabled": True}
            preferences["media.cubeb.force_mock_context"] = True  # it plays nothing without a sound card
            path = shutil.which("firefox-esr") or shutil.which("firefox")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=preferences)
            return
        voice = np.concatenate([silence(1), sound(QUESTION), silence(40)])
        flags = [
            "--use-fake-ui-for-media-stream",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={write_audio(tmp_path_factory.mktemp('mic') / 'a.wav', voice, 48_000)}",
        ]
        path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser):
    """It must raise no error, and load nothing from elsewhere."""
    context, errors = browser.new_context(), []
    context.set_default_timeout(int(os.environ.get("PAGE_TIMEOUT", 60_000)))
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("dialog", lambda dialog: dialog.accept())
    own = "http://127.0.0.1", "blob:http://127.0.0.1", "data:"
    context.on("request", lambda request: request.url.startswith(own) or errors.append(request.url))
    yield context.new_page()
    context.close()
    assert errors == [], errors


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
        with suppress(Error):  # the page may have given it up
            route.continue_()
    page.wait_for_timeout(700)


def first_time_played(page):
    """Start listening before the click; the result is where the sound really began."""
    page.wait_for_selector("audio", state="attached")
    page.evaluate("""() => { window.began = new Promise((resolve) => document.querySelector("audio")
        .addEventListener("playing", (event) => resolve(event.target.currentTime), {once: true})) }""")
    return lambda: page.evaluate("window.began")


def downloaded(page, action):
    """The name and the bytes of the one file that an action saves."""
    if not IS_FIREFOX:
        with page.expect_download() as download:
            action()
        return download.value.suggested_filename, download.value.path().read_bytes()
    # Firefox does not tell its driver of a download.
    page.evaluate("""() => { window.saving = new Promise((resolve) => {
        let blob;
        URL.createObjectURL = (given) => ((blob = given), "#");
        HTMLAnchorElement.prototype.click = async function () {
            resolve([this.download, [...await blob.bytes()]]) } }) }""")
    action()
    name, content = page.evaluate("window.saving")
    return name, bytes(content)


def sound_state(page):
    return page.evaluate("(({paused, currentTime}) => ({paused, currentTime}))(document.querySelector('audio'))")


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.localName")
