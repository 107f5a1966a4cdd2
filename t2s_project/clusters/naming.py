"""A cluster's name from its best phrases: one that covers its pages, or two that do together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from t2s_project.clusters.phrases import Key
from t2s_project.scoring.filing.arrays import Floats

READ_PHRASES = 25
NAMES = 3  # one, and spares for when it is taken
SECOND, LEAST_GAIN = 0.38, 0.075  # what a second phrase must add: of the first's score, and in all
ENOUGH_COVER = 0.6  # from here on, one phrase is enough
NAME_COVER = 0.47  # a cluster is named after one thing only if it is mostly about that one
NEARLY_ALWAYS = 0.75
LEAST_SUBJECTS = 0.2
LONGEST_NAME, LONGEST_PAIR = 60, 45


class Standard(NamedTuple):
    """What a name must reach. A group without one stays in the cluster above it."""

    cover: float
    score: float
    allows_pairs: bool = True


ANY_NAME = Standard(0.0, 0.0)
GOOD_NAME = Standard(0.3, 0.18)
CLEAR_NAME = Standard(0.42, 0.24, allows_pairs=False)


class Phrase(NamedTuple):
    """A phrase of one group."""

    key: Key
    form: str
    merit: float
    cover: Floats  # its prominence on each of the group's pages
    mean: float  # and on average
    elsewhere: float  # the same on the other pages
    is_name: bool  # of a person, a place or a product
    titles: int  # how many have it
    subjects: int  # pages that have it in their title, their opening or the title of their section
    is_member: bool  # one of the things that the group holds, as iron is among metals

    @property
    def score(self) -> float:
        return self._worth(self.mean)

    def gain(self, covered: Floats) -> float:
        """What it adds where the pages are covered so far, less for being used elsewhere too."""
        return self._worth(float(np.maximum(self.cover - covered, 0).mean()))

    def _worth(self, added: float) -> float:
        own = max(1 - self.elsewhere / self.mean, 0.0)
        return float(self.merit * (added - self.elsewhere) * own**0.5)


def names_from(phrases: Sequence[Phrase], language: str, standard: Standard) -> list[str]:
    """The names that reach the standard, from phrases in order of their scores."""
    fitting = list(filter(_may_name, phrases[:READ_PHRASES]))
    fitting = fitting or list(phrases[:READ_PHRASES] if standard == ANY_NAME else ())
    names = []
    for best in varied(fitting)[:NAMES]:
        first = _completed(best, fitting)
        name, cover, score = first.form, first.cover, max(first.score, best.score)
        second = _second(first, fitting) if standard.allows_pairs else None
        if second and len(pair := _joined(name, second.form, language)) <= LONGEST_PAIR:
            name, cover, score = pair, np.maximum(cover, second.cover), score + second.gain(cover)
        elif first.is_member and standard != ANY_NAME:
            continue
        if cover.mean() >= standard.cover and score >= standard.score:
            names.append(capitalised(name[:LONGEST_NAME]))
    return names


def varied(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Without those that are part of a better one, or hold it."""
    kept: list[Phrase] = []
    for phrase in phrases[:READ_PHRASES]:
        words = set(phrase.key)
        if not any(words <= set(other.key) or words >= set(other.key) for other in kept):
            kept.append(phrase)
    return kept


def capitalised(name: str) -> str:
    """With a capital first, unless the word has its own idea of case.

    >>> capitalised("solar cells"), capitalised("mRNA vaccines")
    ('Solar cells', 'mRNA vaccines')
    """
    first = name.partition(" ")[0]
    return name[:1].upper() + name[1:] if first == first.lower() else name


def least_subjects(pages: int) -> float:
    """How many of a group's pages must have its name in their title, opening or section."""
    return max(2, LEAST_SUBJECTS * pages)


def _may_name(phrase: Phrase) -> bool:
    """Pages on metals all mention iron, and are not about it."""
    if phrase.subjects < least_subjects(len(phrase.cover)):
        return False
    is_main = phrase.titles > 1 and phrase.mean - phrase.elsewhere >= NAME_COVER
    return bool(phrase.mean > 2 * phrase.elsewhere and (is_main or not phrase.is_name))


def _completed(phrase: Phrase, phrases: Sequence[Phrase]) -> Phrase:
    """The longer phrase that the pages nearly always have it in: "logical decoding"."""
    least = NEARLY_ALWAYS * phrase.mean
    longer = (p for p in phrases if set(phrase.key) < set(p.key) and p.mean >= least)
    return next(longer, phrase)


def _second(first: Phrase, phrases: Sequence[Phrase]) -> Phrase | None:
    """The one that best covers the pages that the first does not."""
    least = max(SECOND * first.score, LEAST_GAIN)
    rivals = (
        phrase
        for phrase in (phrases if first.mean < ENOUGH_COVER else ())
        if set(phrase.key).isdisjoint(first.key) and phrase.gain(first.cover) >= least
        if phrase.titles and phrase.elsewhere < phrase.mean / 4
    )
    return max(rivals, key=lambda phrase: phrase.gain(first.cover), default=None)


def _joined(first: str, second: str, language: str) -> str:
    first, second = sorted([first, second], key=str.casefold)  # their scores are often close
    if " and " in f"{first} {second}":
        return f"{first}, {second}"
    return f"{first} {'and' if language == 'en' else '&'} {second}"
