"""What a word of the query may stand for: the phrase of an abbreviation, or a word misspelt."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from string import ascii_lowercase

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.text.compounds import compound_members
from t2s_project.text.frequencies import look_up
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.vectors import vectors_in

LEAST_COSINE = 0.25  # between an abbreviation and its phrase
SHORTEST_MISSPELT = 5
COMMONER = 100  # how many times commoner than the typed word its correction is
LEAST_FREQUENCY = 3e-7  # of a correction
_ABBREVIATION = re.compile(r"[A-Z]{2,6}|[A-Za-z]{1,4}\d")
_ROMAN = re.compile(r"(?<=..)(?:i{1,3}|iv)$")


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
