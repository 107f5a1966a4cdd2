"""Find the words that Snowball joins though they mean different things, for text/data/stems.

    python -m tools.split_stems --work FOLDER      # in the environment of build_vectors.py

Snowball gives one stem to "deportes" and "deportaciones", and to "casa" and "caso". As in Xu and
Croft (1998), the words of each stem are divided by how alike they are, here for the multilingual
teacher. The commonest word's group keeps the stem. Each other group gets a line: its term, and
then its words. It takes five minutes on one core. Run build_vectors.py with `--new` afterwards.
"""

import argparse
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from os.path import commonprefix
from pathlib import Path

import numpy as np
import wordfreq

from t2s_project.text.stemming import SPLIT_LANGUAGES, Stemming
from t2s_project.text.vectors import Vectors
from tools.build_vectors import DATA, MULTILINGUAL_TEACHER, SOURCES, Teacher, pivot_words

COMMON_WORDS, JUDGED_WORDS, LISTED_WORDS = 4000, 50_000, 150_000
KNOWN = 0.87  # the cosine with an English word that shows that the teacher knows a word
ALIKE = 0.7
UNLIKE = 0.3  # the cosine below which two words have nothing to do with each other
# A singular's ending and its plural's, without accents.
PLURALS = {
    "es": [("", "s"), ("", "es")],
    "fr": [("", "s"), ("al", "aux")],
    "it": [("o", "i"), ("a", "e"), ("e", "i"), ("io", "i")],
    "pt": [("", "s"), ("", "es"), ("ao", "oes"), ("l", "is")],
    "nl": [("", "s"), ("", "en"), *((last, 2 * last + "en") for last in "bdfgklmnprst")],
}


def words_by_stem(stemming: Stemming, count: int) -> dict[str, dict[str, str]]:
    """Each stem's folded words, commonest first, with their usual spellings."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for word in filter(str.isalpha, wordfreq.top_n_list(stemming.language, count)):
        if (folded := stemming.fold(word)) not in stemming.grammar:
            found[stemming.snowball_stem(folded)].setdefault(folded, word)
    return found


def singulars(words: Collection[str], language: str) -> dict[str, str]:
    """For those of the words that are plurals of others, the commonest such singular."""
    pairs = (
        (word.removesuffix(one) + many, word)
        for word in reversed(list(words))
        for one, many in PLURALS[language]
        if word.endswith(one)
    )
    found, rank = {plural: word for plural, word in pairs if plural in words}, list(words).index
    # Italian "legge" has the plural "leggi", and is itself no plural of the rare "legga".
    return {p: word for p, word in found.items() if p not in found.values() or rank(word) < rank(p)}


def nouns(words: Collection[str], language: str) -> list[str]:
    """The commonest word and those with a plural. The teacher misreads most forms of verbs."""
    singular, first = singulars(words, language), next(iter(words))
    found = (singular.get(word, word) for word in words)
    return list(dict.fromkeys(w for w in found if w == first or w in singular.values()))


def leaders_of(
    known: Sequence[str], common: Iterable[str], places: Mapping[str, Vectors]
) -> dict[str, str]:
    """Each word with the first of its group. A common word may join one: "solar" that of "sol"."""
    leaders: dict[str, str] = {}
    for word in known:
        like = [other for other in leaders if places[word] @ places[other] >= UNLIKE]
        leaders[word] = leaders[like[0]] if like else word
    for word in common:
        if (
            places[word] @ places[nearest := max(known, key=lambda o: places[word] @ places[o])]
            >= ALIKE
        ):
            leaders.setdefault(word, leaders[nearest])
    return leaders


def divide(words: Collection[str], leaders: Mapping[str, str], language: str) -> list[list[str]]:
    """The groups of one stem's words. One without a leader goes with that spelled most like it."""
    groups, singular = defaultdict(list), singulars(words, language)
    for word in words:
        own = singular.get(word, word)
        shared = {other: len(commonprefix([own, other])) for other in leaders}  # noqa: RUF071
        closest = own if own in leaders else max(leaders, key=shared.__getitem__)
        groups[leaders[closest]].append(word)
    return list(groups.values())


def split(language: str, teacher: Teacher) -> list[str]:
    stemming, frame = Stemming(language), SOURCES[language][1]
    common, stems = words_by_stem(stemming, JUDGED_WORDS), words_by_stem(stemming, LISTED_WORDS)
    judged = {stem: row for stem in common if len(row := nouns(common[stem], language)) > 1}
    first = words_by_stem(stemming, COMMON_WORDS)
    asked = ((stem, word) for stem, row in judged.items() for word in (*row, *first[stem]))
    texts = {word: frame.format(common[stem][word]) for stem, word in asked}
    places = dict(zip(texts, teacher.encode(list(texts.values())), strict=True))
    pivots, lines = teacher.encode(list(pivot_words().values())), []
    sureness = dict(zip(texts, (np.array([*places.values()]) @ pivots.T).max(axis=1), strict=True))
    for stem, row in judged.items():
        known = [word for word in row if sureness[word] >= KNOWN]
        if len(known) < 2:
            continue
        for group in divide(stems[stem], leaders_of(known, first[stem], places), language)[1:]:
            if term := next((word for word in group if word not in stems), None):
                lines.append(" ".join([term, *(word for word in group if word != term)]) + "\n")
    return sorted(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="a cache")
    teacher = Teacher(MULTILINGUAL_TEACHER, parser.parse_args().work)
    for language in SPLIT_LANGUAGES:
        lines = split(language, teacher)
        (DATA.with_name("stems") / f"{language}.txt").write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
