"""Query expansion: a word's WordNet senses, hyponyms and synonyms, abbreviations and spelling."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from string import ascii_lowercase

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.text.frequencies import look_up
from t2s_project.text.lexicon import BROADER, NARROWER, Lexicon, Relation, base_forms, load_lexicon
from t2s_project.text.rarity import compound_members
from t2s_project.text.vectors import vectors_in

MAX_SENSES = 6  # of one word
LEAST_SENSE = 0.1  # against the word's likeliest sense
MAX_HYPONYMS = 8000  # senses under one sense; "entity" has 74,000
LEAST_CHANCE = 0.03
FIELD = 0.7  # a term of the subject's field: "tendon" for anatomy
RELATIVE = 0.5  # a derived word, or a part: "astronomer", "beak"
ENDORSED = 8.0  # odds for a sense that the taxonomy names
SUPPORTED = 20.0  # odds for a sense that lies near another word of the query
SURNAME = 0.3  # odds for someone who bears the word as a name: "crane" is rarely Hart Crane
MAIN_SENSE = (
    0.5  # a word is only swapped for another if both are this likely to have the shared sense
)
LONGEST_NOUN = 3  # words

LEAST_COSINE = 0.25  # between an abbreviation and its phrase
SHORTEST_MISSPELT = 5
COMMONER = 100  # how many times commoner than the typed word its correction is
LEAST_FREQUENCY = 3e-7  # of a correction
_PLACES = "noun.location", "noun.object"
_ABBREVIATION = re.compile(r"[A-Z]{2,6}|[A-Za-z]{1,4}\d")
_ROMAN = re.compile(r"(?<=..)(?:i{1,3}|iv)$")


def noun_spans(lexicon: Lexicon, words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Each word's start and stop; words that WordNet knows as one noun have one between them."""
    start = 0
    while start < len(words):
        stop = min(len(words), start + LONGEST_NOUN)
        while stop > start + 1 and not lexicon.senses(" ".join(words[start:stop]), "n"):
            stop -= 1
        yield start, stop
        start = stop


def choose_senses(
    lexicon: Lexicon, text: str, others: Sequence[str], endorsed: set[int]
) -> dict[int, float]:
    """The likely senses of a word among the query's other words; the likeliest weighs 1."""
    nearby: set[int] = set()
    for other in others:
        for reading in lexicon.senses(other, "na")[:6]:
            nearby |= _surroundings(lexicon, reading.sense)
    odds, readings = {}, lexicon.senses(text, "na") or lexicon.senses(text)
    if text.isupper():  # it is no form of another word: AIDS are not aids
        readings = [r for r in readings if text.lower() in lexicon.lemmas(r.sense)] or readings
    for reading in readings:
        # WordNet's counts come from old news and fiction, so they only nudge.
        odds[reading.sense] = reading.share**0.5
        if reading.sense in endorsed:
            odds[reading.sense] *= ENDORSED
        if others and _is_near(lexicon, reading.sense, nearby, others):
            odds[reading.sense] *= SUPPORTED
        if lexicon.category(reading.sense) == "noun.person" and lexicon.is_instance(reading.sense):
            odds[reading.sense] *= SURNAME
    best = sorted(odds, key=lambda sense: -odds[sense])[:MAX_SENSES]
    return {sense: max(odds[sense] / odds[best[0]], LEAST_SENSE) for sense in best}


def _is_near(lexicon: Lexicon, sense: int, nearby: set[int], others: Sequence[str]) -> bool:
    """Whether the sense shares a neighbour with another word, or has a kind named after one."""
    kinds = " ".join(w for s in lexicon.closure([sense], NARROWER, 1) for w in lexicon.lemmas(s))
    stems = (other.lower().removesuffix("s") for other in others if len(other) > 3)
    is_named = any(f" {stem}" in f" {kinds}" for stem in stems)
    return is_named or not nearby.isdisjoint(_surroundings(lexicon, sense))


def _surroundings(lexicon: Lexicon, sense: int) -> set[int]:
    """Its neighbourhood, and what its fields are branches of: genetics and embryology meet."""
    fields = _step(lexicon, lexicon.closure([sense], BROADER, 2), "topic")
    wider = (other for other in _step(lexicon, fields, *BROADER) if not _is_general(lexicon, other))
    return _neighbourhood(lexicon, sense).union(wider)


def _neighbourhood(lexicon: Lexicon, sense: int, height: int = 2) -> set[int]:
    """The sense, its nearest ancestors short of the most general ones, and their fields."""
    near = set(lexicon.closure([sense], BROADER, height))
    near.update(lexicon.related(sense, "pertainym", "holonym"))
    near.update(*(lexicon.related(other, "topic") for other in list(near)))
    return {other for other in near if other == sense or not _is_general(lexicon, other)}


def _is_general(lexicon: Lexicon, sense: int) -> bool:
    is_high = lexicon.part(sense) == "n" and len(lexicon.closure([sense], BROADER)) < 6
    return is_high or lexicon.category(sense) == "noun.Tops"


def signs_of(lexicon: Lexicon, sense: int) -> tuple[str, ...]:
    """The terms around a sense, which tell it from the word's others."""
    return tuple(_terms(lexicon, sorted(_neighbourhood(lexicon, sense, 4)), 1.0))


def widen(lexicon: Lexicon, senses: Sequence[int]) -> tuple[dict[str, float], dict[str, float]]:
    """The terms that name things under the senses, and the terms that go with them."""
    roots = [*senses, *_step(lexicon, senses, "pertainym")]
    # A part of a place is that place too: a page on Kenya is a page on Africa.
    places = [s for s in roots if lexicon.is_instance(s) and lexicon.category(s) in _PLACES]
    under = _reach(lexicon, [*roots, *lexicon.closure(places, ["meronym"], 2)])
    fields = _reach(lexicon, _step(lexicon, under, "topic_member"))
    near = list(lexicon.closure(roots, NARROWER, 1))
    derived = _step(lexicon, near, "derivation", "pertaining")
    people = [s for s in derived if lexicon.category(s) == "noun.person"]
    relatives = [*derived, *_reach(lexicon, people), *_step(lexicon, roots, "meronym")]
    cues = _terms(lexicon, relatives, RELATIVE) | _terms(lexicon, fields, FIELD)
    return _terms(lexicon, under, 1.0), cues


def _step(lexicon: Lexicon, senses: Iterable[int], *relations: Relation) -> list[int]:
    return [other for sense in senses for other in lexicon.related(sense, *relations)]


def _reach(lexicon: Lexicon, senses: Iterable[int]) -> list[int]:
    return list(islice(lexicon.closure(senses), MAX_HYPONYMS))


def _terms(lexicon: Lexicon, senses: Iterable[int], scale: float) -> dict[str, float]:
    """Each term with the root of the chance that it means one of the senses.

    The root, since that chance is for any text, and the crawl keeps to pages near the topic.
    """
    chances: dict[str, float] = defaultdict(float)
    for sense in dict.fromkeys(senses):
        for term, share in {term: share for term, _, share in lexicon.terms(sense)}.items():
            chances[term] += share
    return {
        t: round(min(c, 1.0) ** 0.5 * scale, 2) for t, c in chances.items() if c >= LEAST_CHANCE
    }


def _main_sense(lexicon: Lexicon, text: str) -> int | None:
    best = max(lexicon.senses(text, "na"), key=lambda reading: reading.share, default=None)
    return best.sense if best and best.share >= MAIN_SENSE else None


def synonyms_of(lexicon: Lexicon, text: str) -> list[str]:
    """The words that share the main sense of this one, and mainly have it themselves."""
    sense = _main_sense(lexicon, text)
    if sense is None:
        return []
    own = {text, *(lemma for lemma, _ in base_forms(text))}
    lemmas = (lemma for lemma in lexicon.lemmas(sense) if lemma not in own and len(lemma) > 2)
    return [lemma for lemma in lemmas if _main_sense(lexicon, lemma) == sense]


def forms_of(lexicon: Lexicon, text: str) -> list[str]:
    """The singular, then relatives on the same root: "genetics" gives "geneticist"."""
    sense = _main_sense(lexicon, text)
    if sense is None or " " in text:
        return []
    singular = [lemma for lemma, _ in base_forms(text) if lemma in lexicon.lemmas(sense)]
    relatives = lexicon.related(sense, "derivation", "pertainym", "pertaining")
    derived = [
        lemma
        for relative in relatives
        for lemma in lexicon.lemmas(relative)
        if len(text) >= 5 and lemma[:5] == text[:5] and lexicon.part(relative) in "na"
    ]
    return [form for form in dict.fromkeys([*singular, *derived]) if form != text]


def expansion(word: str, labels: Iterable[str], context: str, analyzer: Analyzer) -> str:
    """The phrase, of WordNet or among the labels, that has these initials and means the same.

    >>> expansion("WW2", [], "", Analyzer()), expansion("XQZ", [], "", Analyzer())
    ('world war 2', '')
    """
    if analyzer.language != "en" or not _ABBREVIATION.fullmatch(word):
        return ""
    letters = word.lower()
    spelt = r"\w+[ -](?:of |and )?".join(letters) + r"\w*"
    if numeral := _ROMAN.search(letters):
        spelt += "|" + "".join(rf"{c}\w+ " for c in letters[: numeral.start()]) + numeral[0]
    known = "\n".join([load_lexicon().tables.words, *map(str.lower, labels)])
    phrases = sorted(set(re.findall(rf"^(?:{spelt})$", known, re.MULTILINE)))
    vectors = vectors_in("en")
    meant = vectors.of_text(dict.fromkeys(analyzer.terms(context), 0.5) | {analyzer.term(word): 1})
    likeness = [float(vectors.of_text(Counter(analyzer.terms(p))) @ meant) for p in phrases]
    return max([(LEAST_COSINE, ""), *zip(likeness, phrases, strict=True)])[1]


def corrections(words: Iterable[str], language: str) -> dict[str, str]:
    """For each word that no dictionary has, a far commoner one that is one slip away.

    >>> corrections(["dinosuars", "asyncio", "dinosaurs"], "en")
    {'dinosuars': 'dinosaurs'}
    """
    slips = {word: [*_slips(word.lower())] for word in words if _is_doubtful(word, language)}
    wanted = [other for word, others in slips.items() for other in (word.lower(), *others)]
    frequencies = look_up(wanted, language, "large") if wanted else {}
    found = {}
    for word, others in slips.items():
        frequency, best = max((frequencies.get(other, 0.0), other) for other in others)
        if frequency >= max(LEAST_FREQUENCY, COMMONER * frequencies.get(word.lower(), 0.0)):
            found[word] = best.capitalize() if word.istitle() else best
    return found


def _is_doubtful(word: str, language: str) -> bool:
    is_plain = word.isalpha() and word[1:].islower() and SHORTEST_MISSPELT <= len(word) <= 30
    is_known = load_lexicon().parts_of_speech(word.lower()) or compound_members(word, language)
    return is_plain and not is_known


def _slips(word: str) -> Iterator[str]:
    """A letter left out, swapped, changed or added. People seldom get the first one wrong."""
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield from (head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:])
        yield from (head + c + tail[skip:] for c in ascii_lowercase for skip in (0, 1))
