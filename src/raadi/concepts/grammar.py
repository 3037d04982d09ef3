"""Parse a query into a UNL graph: with a small rule grammar for English, and as unlinked words otherwise."""

import re
from collections.abc import Iterator

from raadi.concepts.tagging import Tagged, tag
from raadi.concepts.unl import Arc, Graph, UniversalWord
from raadi.concepts.wordnet import PERSON, PLACE, TIME, key_of, wordnet
from raadi.language import Profile

_BY_PREPOSITION = {
    word: relation
    for relation, words in {
        "plc": "above across along around at behind below between from in inside into near on outside over "
        "through throughout to toward towards under within",
        "tim": "after before during since until",
        "ins": "by using via with without",
        "pur": "for",
        "obj": "about against concerning regarding",
    }.items()
    for word in words.split()
}
_VERB_KINDS = {42: "be", 30: "occur", 43: "occur"}  # by lexicographer file: stative, change, weather
_PAST = {"was", "were", "did", "had", "wasnt", "werent", "didnt", "hadnt"}
_FUTURE = {"will", "shall", "wont"}
_YEAR = re.compile(r"(1\d|20)\d\d|\d+0s")
# Only these exclude, before a noun phrase: any other negation may be part of what is sought.
_EXCLUSION = re.compile(r"\b(but not|except|excluding)( (about|at|for|from|in|of|on|with))?( (a|an|any|the|those))?$")
_MAX_CONTEXT = 30  # words used for word sense disambiguation


def enconvert(text: str, language: Profile) -> Graph:
    """Turn text into a graph, which UNL calls enconversion."""
    requests = [match.span() for match in language.request.finditer(text) if match[0]]
    rest = blank(text, requests)
    if all(word in language.stop_words for word in language.words(rest)):
        requests, rest = [], text  # "find me recordings" can only be about recordings
    if language.code == "en":
        graph = _Parser(tag(rest)).graph
    else:
        tokens = language.tokens(rest)
        content = [token for token in tokens if token.term not in language.stop_words] or tokens
        graph = Graph([UniversalWord(text[begin:end].lower(), begin, end) for _, begin, end in content])
    if graph.words and not any("entry" in word.attributes for word in graph.words):
        graph.words[0].attributes.append("entry")
    graph.dropped += requests
    return graph


def blank(text: str, spans: list[tuple[int, int]]) -> str:
    """Replace these spans with spaces, so that offsets in the rest of the text stay valid."""
    for begin, end in spans:
        text = text[:begin] + " " * (end - begin) + text[end:]
    return text


class _Parser:
    """One pass from left to right. Function words decide how the next content word attaches to earlier ones."""

    def __init__(self, words: list[Tagged]) -> None:
        self.graph = Graph()
        self._context = list(dict.fromkeys(word.word for word in words if word.senses))[:_MAX_CONTEXT]
        self._entry: UniversalWord | None = None
        self._new_sentence()
        for phrase in _phrases(words):
            if phrase[-1].tag in ("n", "number"):
                self._noun(phrase)
            elif phrase[-1].tag in ("v", "a"):
                self._predicate(phrase[-1])
            elif phrase[-1].tag == "r":
                adverb = self._word(phrase[-1])
                self._link("mod", self._verb or self._last, adverb)
                if self._pending and self._pending[-1].tag == "not" and not self._auxiliaries:  # "not often"
                    adverb.attributes.append(self._pending.pop().tag)
            elif phrase[-1].tag in ".?!;":
                self._new_sentence()
            else:
                self._pending.append(phrase[-1])
        if self._entry:
            self._entry.attributes.append("entry")

    def _new_sentence(self) -> None:
        self._pending: list[Tagged] = []  # function words since the last content word
        self._auxiliaries: list[Tagged] = []  # auxiliaries and negations that wait for their verb
        self._unattached: list[tuple[str, UniversalWord]] = []  # modifiers such as "in 1977" that precede their head
        self._verb: UniversalWord | None = None
        self._topic: UniversalWord | None = None  # the noun that places and times are bound to
        self._last: UniversalWord | None = None
        self._fronted: UniversalWord | None = None  # a wh-object that precedes its verb
        self._last_relation = ""

    def _noun(self, phrase: list[Tagged]) -> None:
        pending, self._pending = self._pending, []
        tags = {word.tag: word for word in pending}
        head, words = self._noun_phrase(phrase)
        head.attributes += [tag for tag in ("def", "indef") if tag in tags]
        preposition = tags["prep"].word if "prep" in tags else ""
        if "or" in tags or any(word.word == "nor" for word in pending):
            conjunction = "or"
        else:
            conjunction = "and" if "and" in tags else ""
        # In "why did not the nomads sell", the negation belongs to the verb.
        for_verb = "aux" in tags and not self._verb and not preposition
        negations = [word for word in pending if word.tag in ("not", "except") or word.word.endswith("nt")]
        self._auxiliaries += [word for word in pending if word.tag in ("aux", "be") or (for_verb and word in negations)]
        negated = bool(negations) and not for_verb and not any(word.word in ("only", "just") for word in pending)
        continues_exclusion = (
            bool(conjunction)
            and not negated
            and any(self._last in excluded for excluded in self.graph.excluded)
            and pending[0].word != "but"
        )
        if negated or continues_exclusion or "no" in tags or preposition == "without":
            head.attributes.append("not")
        if continues_exclusion or (self._last and _EXCLUSION.search(" ".join(word.word for word in pending))):
            self.graph.excluded.append(words)
            self.graph.dropped.append((pending[0].begin, phrase[-1].end))

        kind = _kind(head)
        if conjunction and self._last and not (negated and preposition):
            # In "drought in Kenya and floods in Somalia", floods go with drought, not with Kenya.
            restarts = self._last_relation in ("plc", "tim") and not preposition and kind not in (PLACE, TIME, None)
            self._link(conjunction, head, self._topic if restarts else self._last)
            if restarts or self._last is self._topic:
                self._topic, self._last_relation = head, ""
        elif "named" in tags and self._last:
            self._link("nam", self._last, head)
        elif preposition or (kind == TIME and self._last):
            self._attach(preposition, head, kind)
        else:
            if self._verb:
                self._link("obj", self._verb, head)
            elif for_verb and self._topic:  # "which animals did the herders sell"
                self._fronted, self._entry = self._topic, head if self._entry is self._topic else self._entry
            elif "be" in tags and self._topic:
                self._link("aoj", head, self._topic)
            else:
                self._link("mod", self._topic, head)
            self._topic, self._last_relation = head, ""
            self._attach_waiting(head)
        self._last = head

    def _attach(self, preposition: str, noun: UniversalWord, kind: int | None) -> None:
        relation = _BY_PREPOSITION.get(preposition, "mod")
        if kind == TIME and preposition != "of":
            relation = "tim"
        elif kind == PERSON:
            relation = {"for": "ben", "to": "ben", "by": "agt", "of": "pos", "with": "mod"}.get(preposition, relation)
        head = self._last if relation in ("mod", "pos", "obj") else self._verb or self._topic
        if head:
            self._link(relation, head, noun)
        else:
            self._unattached.append((relation, noun))
        self._last_relation = relation

    def _noun_phrase(self, phrase: list[Tagged]) -> tuple[UniversalWord, list[UniversalWord]]:
        words = list(map(self._word, phrase))
        at = len(phrase) - 1
        # "the river Shabelle", "hurricane Katrina", "flight 93": a name follows its noun.
        is_named = at > 0 and phrase[at - 1].tag == "n" and not _is_name(words[at - 1]) and _is_name(words[at])
        head = words[at - 1] if is_named else words[at]
        for tagged, word in zip(phrase, words, strict=True):
            if word is not head:
                relation = "pos" if tagged.possessive else "qua" if tagged.tag == "number" else "mod"
                relation = "nam" if word is words[at] else relation
                self._link("tim" if _YEAR.fullmatch(word.headword) else relation, head, word)
        return head, words

    def _predicate(self, tagged: Tagged) -> None:
        pending, self._pending = self._pending, []
        auxiliaries, self._auxiliaries = self._auxiliaries + pending, []
        auxiliary_words = {word.word for word in auxiliaries}
        tags = {word.tag for word in pending}
        word = self._word(tagged)
        inflected = word.headword != tagged.word and not tagged.word.endswith(("s", "ing"))
        passive = inflected and any(auxiliary.tag == "be" for auxiliary in auxiliaries)
        if auxiliary_words & _FUTURE:
            word.attributes.append("future")
        elif auxiliary_words & _PAST or (inflected and not passive and tagged.tag == "v"):
            word.attributes.append("past")
        if any(auxiliary.tag == "not" or auxiliary.word.endswith(("nt", "cannot")) for auxiliary in auxiliaries):
            word.attributes.append("not")

        if conjunction := next((name for name in ("and", "or") if name in tags and self._verb), None):
            self._link(conjunction, word, self._verb)
        elif "prep" in tags and (self._verb or self._last):
            self._link("pur" if auxiliary_words & {"to", "for"} else "mod", self._verb or self._last, word)
        elif tagged.tag == "a" and self._verb:
            self._link("obj", self._verb, word)
            return
        else:
            is_state = tagged.tag == "a" or "icl>be" in word.restrictions
            subject = self._last if self._verb or "wh" in tags else self._topic
            if is_state:
                relation = "aoj"
            elif passive or "icl>occur" in word.restrictions:
                relation = "obj"
            else:
                relation = "agt"
            self._link(relation, word, subject)
            if not self._verb and "wh" not in tags and self._entry is self._topic:
                self._entry = word
        self._link("obj", word, self._fronted)
        self._verb, self._fronted = word, None
        self._attach_waiting(word)

    def _attach_waiting(self, head: UniversalWord) -> None:
        for relation, noun in self._unattached:
            self._link(relation, head, noun)
        self._unattached = []
        self._entry = self._entry or head

    def _link(self, relation: str, head: UniversalWord | None, dependent: UniversalWord | None) -> None:
        if head and dependent:
            self.graph.arcs.append(Arc(relation, head, dependent))

    def _word(self, tagged: Tagged) -> UniversalWord:
        word = UniversalWord(tagged.word, tagged.begin, tagged.end)
        self.graph.words.append(word)
        if not tagged.senses:
            return word
        table = wordnet()
        # "Herders" is not the philosopher Herder: a named individual has no plural.
        senses = [
            sense for sense in tagged.senses if sense.lemma == tagged.word or not table.is_instance[sense.concept]
        ]
        sense = table.choose(
            senses or tagged.senses, [context_word for context_word in self._context if context_word != tagged.word]
        )
        labels, parent = table.labels(sense.concept), table.parents[sense.concept]
        word.headword = next((label for label in labels if key_of(label) == sense.lemma), sense.lemma)
        word.sense = sense.concept
        if sense.part != "n":
            kinds = {"a": "adj", "r": "how", "v": _VERB_KINDS.get(table.fields[sense.concept], "do")}
            word.restrictions.append(f"icl>{kinds[sense.part]}")
        elif parent >= 0:
            word.restrictions.append(
                f"{'iof' if table.is_instance[sense.concept] else 'icl'}>{table.labels(parent)[0]}"
            )
        if labels[0] != word.headword:
            word.restrictions.append(f"equ>{labels[0]}")
        if sense.part == "n" and sense.lemma != tagged.word:
            word.attributes.append("pl")
        return word


def _phrases(words: list[Tagged]) -> Iterator[list[Tagged]]:
    """Yield each noun phrase as one list, and every other word as a list of one."""
    run: list[Tagged] = []
    for word in [*words, Tagged("", 0, 0, ".")]:
        if run and (
            word.tag not in ("n", "a", "number") or (word.tag == "a" and run[-1].tag == "n" and not run[-1].possessive)
        ):
            yield from [run] if run[-1].tag != "a" else ([member] for member in run)
            run = []
        if word.tag in ("n", "a", "number"):
            run.append(word)
        else:
            yield [word]


def _kind(word: UniversalWord) -> int | None:
    """The word's WordNet lexicographer file; None for a word that WordNet lacks, which is usually a name."""
    if _YEAR.fullmatch(word.headword):
        return TIME
    return None if word.sense is None else wordnet().fields[word.sense]


def _is_name(word: UniversalWord) -> bool:
    return word.sense is None or bool(wordnet().is_instance[word.sense])
