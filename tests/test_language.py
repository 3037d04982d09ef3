import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from raadi import UsageError
from raadi.language import identify, language_code, profile
from raadi.language.profile import described


def terms(text, language="en"):
    return [token.term for token in profile(language).tokens(text)]


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("en", "Café NAÏVE Straße", "cafe naive strasse"),
        ("en", "mother’s O’Neill", "mother oneill"),
        ("en", "hy\u00adphen ﬁsh", "hyphen fish"),
        ("en", "1995", "nineteen ninety-five"),
        ("en", "1905", "nineteen oh five"),
        ("en", "2015", "two thousand and fifteen"),
        ("en", "2015", "twenty fifteen"),
        ("en", "2,500", "two thousand five hundred"),
        ("en", "25,300", "twenty five thousand three hundred"),
        ("en", "5,000,000", "5 million"),
        ("en", "105", "hundred and five"),
        ("en", "3.5%", "three point five percent"),
        ("en", "21st", "twenty-first"),
        ("en", "the 1990's", "the nineteen nineties"),
        ("fr", "l’été 21", "l ete vingt et un"),
        ("fr", "1.000,5", "mille virgule cinq"),
        ("so", "1977", "kun iyo sagaal boqol iyo toddoba iyo toddobaatan"),
        ("ha", "ƙasa 220", "kasa ɗari biyu da ashirin"),
        ("ar", "كِتَاب ١٢", "كتاب 12"),
        ("und", "Ẹ́ káàárọ̀", "e kaaaro"),
    ],
)
def test_ways_of_writing_the_same_words_agree(language, first, second):
    assert terms(first, language) == terms(second, language)


def test_different_numbers_stay_apart():
    assert terms("twenty, five; 20 5 twenty five") == ["20", "5", "20", "5", "25"]
    assert terms("1.2.3 and " + "9" * 5000) == ["1", "2", "3", "and", "9" * 5000]


def test_scripts_keep_their_letters():
    assert terms("हिन्दी 東京", "und") == ["हिन्दी", "東", "京"]


@given(st.integers(0, 10**9), st.sampled_from(["en", "so", "ha", "sw", "fr"]))
def test_a_number_in_digits_is_its_spoken_form(number, language):
    spoken = " ".join(profile(language).numbers.spoken(str(number)))
    assert terms(spoken, language) == terms(str(number), language) or spoken in profile(language).stop_words


@given(st.text(), st.sampled_from([*described(), "und", "zh"]))
def test_any_text_gives_tokens_in_order_with_stems_and_phonetic_keys(text, language):
    language_profile = profile(language)
    tokens = language_profile.tokens(text)
    assert all(token.term and 0 <= token.begin < token.end <= len(text) for token in tokens)
    assert [token.begin for token in tokens] == sorted(token.begin for token in tokens)
    for token in tokens:
        assert language_profile.stem(token.term)
        assert b" " not in language_profile.phonetic_key(token.term)


@given(st.text("aeèéêñçåöüṣọ́ '’"))
def test_composed_and_decomposed_accents_agree(text):
    assert terms(unicodedata.normalize("NFC", text)) == terms(unicodedata.normalize("NFD", text))


def test_english_homophones_share_a_phonetic_key():
    phonetic_key = profile("en").phonetic_key
    for first, second in [
        ("knight", "nite"),
        ("philip", "fillip"),
        ("wrapped", "rapd"),
        ("catherine", "katherin"),
    ]:
        assert phonetic_key(first) == phonetic_key(second)


def test_a_text_has_its_files_language_unless_it_is_clearly_in_another():
    english = "The wells ran dry and the herders had to move to the river with all of their camels."
    somali = "Waxa uu yiri in abaarta ay ku dhufatay dalka oo dhan, dadka iyo xoolaha ayaa ka guuray si ay u helaan."
    assert identify([english, english, "Camels", somali]) == ["en", "en", "en", "so"]
    indonesian = "Para nelayan tidak pergi ke laut karena badai yang sangat besar sejak kemarin pagi."
    assert (identify([indonesian]), identify([english] * 3 + [indonesian])[2:]) == (["id"], ["en", "id"])
    assert identify(["Garbahaarrey"]) == ["und"]


def test_language_codes_as_people_type_them():
    assert [language_code(name) for name in ("SO", "so-DJ", "Somali", "en_GB", "om")] == [
        "so",
        "so",
        "so",
        "en",
        "om",
    ]
    with pytest.raises(UsageError, match="not a language code"):
        language_code("../en")


@pytest.mark.parametrize("code", ["en", "so", "ha", "sw", "fr", "de", "es", "ru", "ar", "und"])
def test_every_word_of_every_number_is_known_without_spelling_them_all(code):
    language = profile(code)
    words = {word for number in range(2100) for word in language.numbers.spoken(str(number)) if not word.isdigit()}
    assert words <= language.numbers.vocabulary
