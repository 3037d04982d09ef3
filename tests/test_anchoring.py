from dataclasses import replace
from itertools import pairwise

from conftest import spoken
from hypothesis import given
from hypothesis import strategies as st

from raadi import Segment
from raadi.anchoring import Anchor, Span, Words, overlay
from raadi.store.segments import with_ids

WORDS = "camel goat well river rain market sheep tea".split()
lines = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join), min_size=1, max_size=8)


def cues(texts, shift=0):
    return [Segment(text, 3 * n + shift, 3 * n + shift + 2) for n, text in enumerate(texts)]


def anchored(segments, place):
    words, segment = Words(segments), segments[place]
    anchor = Anchor(1, "transcript", False, "en", None, max(segment.id for segment in segments))
    return words.quoted(anchor, [Span(segment.id, 0, len(segment.timed_words))]), replace(segment, text="FIXED")


def shown(segments, anchor, correction):
    words = Words(segments)
    placement = words.by_id(anchor, correction) or words.by_quote(anchor, correction, [], True, True)
    return placement and [segment.text for segment, _ in overlay(segments, [placement])]


@given(lines, st.data(), st.integers(0, 9))
def test_a_correction_follows_any_shift_though_lines_repeat(texts, data, shift):
    old = with_ids(cues(texts), [], 0)
    place = data.draw(st.integers(0, len(texts) - 1))
    new = with_ids(cues(texts, shift), old, len(old))
    assert shown(new, *anchored(old, place)) == [*texts[:place], "FIXED", *texts[place + 1 :]]


@given(lines, st.data())
def test_a_correction_stays_on_its_own_line_or_on_none_when_a_line_is_deleted(texts, data):
    texts = [f"{text} {n}" if data.draw(st.booleans()) else text for n, text in enumerate(texts)]
    old = with_ids(cues(texts), [], 0)
    place, deleted = (data.draw(st.integers(0, len(texts) - 1)) for _ in range(2))
    kept = [segment for n, segment in enumerate(cues(texts)) if n != deleted]
    result = shown(with_ids(kept, old, len(old)), *anchored(old, place))
    assert result == (
        None if place == deleted else ["FIXED" if n == place else text for n, text in enumerate(texts) if n != deleted]
    )


@given(st.integers(0, 4), st.sets(st.integers(1, 19)), st.integers(0, 9))
def test_a_correction_finds_its_words_in_cues_that_were_cut_differently(place, cuts, shift):
    words = [f"{WORDS[n % 8]}{'xyz'[n // 8]}" for n in range(20)]
    old = with_ids(cues(" ".join(words[n : n + 4]) for n in range(0, 20, 4)), [], 0)
    edges = sorted({0, *cuts, 20})
    new = with_ids(cues((" ".join(words[a:b]) for a, b in pairwise(edges)), shift), old, len(old))
    assert " ".join(shown(new, *anchored(old, place))).split() == [
        *words[: 4 * place],
        "FIXED",
        *words[4 * place + 4 :],
    ]


@given(st.sets(st.integers(0, 30), min_size=2))
def test_on_a_recognisers_words_corrections_replace_those_of_their_time_and_no_others(edges):
    segments = with_ids(spoken(" ".join(map(str, range(30)))).segments, [], 0)
    spans = list(zip(sorted(edges)[::2], sorted(edges)[1::2], strict=False))
    placements = [Words(segments).by_time(Segment(f"new{start}", start, end)) for start, end in spans]
    expected = [
        f"new{n}" if n in dict(spans) else str(n) for n in range(30) if not any(start < n < end for start, end in spans)
    ]
    assert " ".join(segment.text for segment, _ in overlay(segments, placements)).split() == expected
