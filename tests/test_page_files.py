"""Keeping the archive from the page, in a real browser."""

import re
import shutil

from conftest import HARBOUR, srt, write
from pages import browser, delayed, expect, only_chromium, page
from servers import served, server_process

__all__ = ["browser", "page"]


def test_an_empty_archive_invites_files_and_names_each_failure_also_after_a_reload(page, folder, archive):
    write(folder / "broken.pdf", "nothing")
    write(folder / "tool.exe", "nothing")
    with served(archive.path) as url:
        page.goto(f"{url}?q=market")
        page.get_by_role("link", name="Add files").click()
        page.get_by_label("Language of the files").select_option("en")
        page.locator("#files").set_input_files([HARBOUR, *folder.iterdir()])
        expect(page.locator(".job")).to_contain_text("Finished, but 2 files could not be read", timeout=120_000)
        page.reload()
        expect(page.locator(".job")).to_contain_text("broken.pdf: it is not a PDF")
        expect(page.locator(".job")).to_contain_text("tool.exe: raadi does not read .exe files")
        page.get_by_role("button", name="Failed (1)").click()
        expect(page.locator(".listing a")).to_have_text(["broken.pdf"])

        page.evaluate("""() => { const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["A market for pelicans."], "note.txt"));
            dispatchEvent(Object.assign(new Event("drop"), { dataTransfer })) }""")
        expect(page.locator(".job").first).to_contain_text("note.txtDone")
        assert "broken" not in page.locator(".job").first.text_content()
        page.goto(f"{url}?q=market")
        expect(page.locator(".source h2")).to_have_text(["note.txt", "harbour.opus"])
        page.close()  # before the server stops, which the page would report


@only_chromium
def test_a_folder_keeps_its_subfolders_and_namesakes_can_be_told_apart(page, folder, archive):
    for year in (1974, 1975):
        write(folder / f"{year}/track01.srt", srt((1, 3, f"Camels of {year}")))
    with served(archive.path) as url:
        page.goto(f"{url}?view=files")
        page.locator("#folder").set_input_files(folder)
        expect(page.locator(".listing [data-row]")).to_contain_text(["files/1974/", "files/1975/"])
        page.close()


def test_a_reload_while_sending_leaves_nothing(page, folder, archive):
    with served(archive.path) as url:
        page.goto(f"{url}?view=files")
        with delayed(page, "name=b.txt") as wait_for_request:
            page.locator("#files").set_input_files([write(folder / name, name) for name in ("a.txt", "b.txt")])
            wait_for_request()
            page.reload()
        expect(page.locator(".job")).to_contain_text("Cancelled")
        page.close()
    assert list(archive.home.uploads.iterdir()) == []


def test_progress_goes_on_after_the_server_is_restarted(page, folder, archive):
    with archive._writer.lock(), server_process(archive.path) as (_, url):
        page.goto(f"{url}?view=files")
        page.locator("#files").set_input_files(write(folder / "a.txt", "Camels need water."))
        expect(page.locator(".job")).to_contain_text("Waiting for another raadi")
    expect(page.locator(".job")).to_contain_text("does not answer")
    with served(archive.path, "--port", re.search(r":(\d+)", url)[1]):
        expect(page.locator(".job")).to_contain_text("Done")
        expect(page.locator(".listing a")).to_have_text(["a.txt"])
        page.close()


def test_a_folder_is_indexed_where_it_lies_and_a_file_is_retried_and_removed(page, folder, archive):
    write(folder / "letters/a.txt", "")
    shutil.copy(write(folder / "letters/b.txt", "Camels."), folder / "elsewhere.txt")
    with served(archive.path, folder) as url:
        page.goto(f"{url}?view=files")
        page.get_by_role("button", name="Index a folder where it lies").click()
        page.get_by_role("button", name="letters").click()
        page.get_by_role("button", name="Index this folder").click()
        expect(page.locator(".listing [data-row]")).to_contain_text(["The file is empty", "b.txt"])
        write(folder / "letters/a.txt", "Goats.")
        page.get_by_role("button", name="Retry a.txt").click()
        expect(page.get_by_role("button", name="Indexed (2)")).to_be_visible()
        expect(page.locator(".job").first).to_contain_text("Done")
        page.get_by_role("button", name="Remove b.txt").click()
        page.get_by_role("dialog").get_by_role("button", name="Remove").click()
        expect(page.locator(".listing a")).to_have_text(["a.txt"])
        page.close()
    assert (folder / "letters/b.txt").exists()
