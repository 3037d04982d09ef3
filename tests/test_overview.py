import json
import random

import numpy as np
from conftest import run, srt
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from raadi.overview.chapters import boundaries

TOPICS = "camel pasture herder drought", "harbour tuna lighthouse storm", "ballot parliament minister election"


def test_chapters_names_and_subjects_are_drawn_from_the_words(fill, folder):
    generator, starts = random.Random(0), (0, 120, 400)
    said = {t: TOPICS[sum(t >= start for start in starts) - 1].split() for t in range(0, 540, 5)}
    cues = [(t, t + 4, "Then the {} was near the {}.".format(*generator.sample(words, 2))) for t, words in said.items()]
    cues[30] = 150, 154, "Then we sailed to Kismaayo, and I saw Kismaayo's harbour."
    archive = fill(tape_srt=srt(*cues), other="The thing was there. " * 50)
    overview = archive.overview(folder / "tape.srt")
    assert [chapter.start for chapter in overview.chapters] == list(starts)
    assert all(set(own.terms) < set(topic.split()) for own, topic in zip(overview.chapters, TOPICS, strict=True))
    assert [(name.text, name.count, round(name.at)) for name in overview.names] == [("Kismaayo", 2, 151)]
    assert {subject.text for subject in overview.subjects} == set(" ".join(TOPICS).split())
    assert "Names: Kismaayo (2, 2:31)" in run("overview", folder / "tape.srt").stdout


def test_the_index_of_names_groups_spellings_and_not_other_words(fill):
    archive = fill(
        a="We left Garbahaarrey for Iran. Water was scarce, and I'm sure that Mr. Warsame had no water.",
        b="It is far from Garbaharey to Iraq. Garbahaarrey has the Red Crescent.",
    )
    assert {name.text: (name.files, name.spellings) for name in archive.names()} == {
        "Garbahaarrey": (2, {"Garbahaarrey": 2, "Garbaharey": 1}),
        **{name: (1, {name: 1}) for name in ("Iran", "Iraq", "Red Crescent", "Warsame")},
    }
    assert len(json.loads(run("overview", "--json").stdout)) == 5


def test_every_place_is_listed_in_order_by_tape(fill, folder):
    archive = fill(b_srt=srt((1, 3, "Goats"), (50, 53, "one goat"), (90, 93, "more goats")), a="A goat.")
    assert [[round(hit.at or 0) for hit in hits] for hits in archive.places("goat").values()] == [[0], [1, 51, 91]]
    assert run("find", "goat", "--by-tape").stderr.split()[::2] == ["1", "3"]


@given(st.lists(st.integers(4, 9), min_size=1, max_size=5))
def test_parts_with_no_terms_in_common_are_found(lengths):
    counts = sparse.csr_array(np.eye(len(lengths)).repeat(lengths, axis=0))
    assert boundaries(counts, len(lengths)) == [0, *np.cumsum(lengths)]
