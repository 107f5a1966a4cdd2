"""Differential cluster labelling: the phrases that a group's pages have and the others lack."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from statistics import median
from typing import NamedTuple

import numpy as np

from t2s_project.clusters.batch import PageFeatures
from t2s_project.clusters.phrases import (
    AS_SECTION,
    MOST_WORDS,
    Key,
    PagePhrases,
    PhraseReader,
    Spelling,
    Titles,
    capitalised,
    prose_of,
)
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.page.urls import folders_of
from t2s_project.scoring.arrays import Floats, Ints, find
from t2s_project.scoring.filing.features import TERM
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.terms import TermCounts, term_key, term_keys
from t2s_project.text.vectors import DIMENSIONS, unit, vectors_in

_INDEX = re.compile(r"(?<=/)(?:(?:index|default)\.\w+)?$")
ByRow = dict[int, PagePhrases]


class LabelParameters(NamedTuple):
    """Those of choosing a name, and of finding and weighing the phrases."""

    read_phrases: int = 25
    names: int = 3  # one, and spares for when it is taken
    second: float = 0.38  # what a second phrase must add, of the first's score
    least_gain: float = 0.075  # and in all
    enough_cover: float = 0.6  # from here on, one phrase is enough
    name_cover: float = 0.47  # a cluster is named after one thing only if it is mostly about it
    nearly_always: float = 0.75
    least_subjects: float = 0.2
    longest_name: int = 60
    longest_pair: int = 45

    read_characters: int = 3000  # of a page, for its opening and for how words are spelled
    read_pages: int = 24  # of a group
    other_pages: int = 48  # that it is compared with
    kept_pages: int = 1000  # whose phrases are kept for the groups within theirs
    candidates: int = 40
    key_phrases: int = 5
    hopeless: float = 0.7  # of the cover that a name needs; two phrases with less make none
    siblings: int = 2  # titles, with its own, that may name things of the same kind as a name
    copied: int = 3  # a paragraph that so many pages have is boilerplate
    whole_section: float = 0.85  # a title over this share of a group
    section_merit: float = 0.6  # has at least this merit

    # A phrase's prominence by its uses, as if the page had at most so many terms.
    by_uses: float = 0.8
    half_uses: int = 5
    usual_length: int = 200
    together: float = 0.25  # a phrase has its rarest word's uses, times this for each further word

    # Factors on a phrase's merit.
    several_words: float = 1.3
    section: float = 1.3  # the site itself calls the group so
    proper: float = 0.6
    untitled: float = 0.6  # no title has it
    shouted: float = 0.45  # two capitals, or ordinary words in capitals
    enough_rarity: float = 5.0

    # The pages that head a group.
    most_heads: int = 2
    least_pages: int = 4
    stands_out: int = 2  # a head links with this many times more of the group than a usual page
    own: int = 3  # and this many times more often with the group's pages than with others
    head_links: int = 120  # a page with more is the index of a whole site


P = LabelParameters()


class Standard(NamedTuple):
    """What a name must reach. A group without one stays in the cluster above it."""

    cover: float
    score: float
    allows_pairs: bool = True


ANY_NAME = Standard(0.0, 0.0)
GOOD_NAME = Standard(0.3, 0.18)
CLEAR_NAME = Standard(0.42, 0.24, allows_pairs=False)


class GroupPhrase(NamedTuple):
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


def names_from(phrases: Sequence[GroupPhrase], language: str, standard: Standard) -> list[str]:
    """The names that reach the standard, from phrases in order of their scores."""
    fitting = list(filter(_may_name, phrases[: P.read_phrases]))
    fitting = fitting or list(phrases[: P.read_phrases] if standard == ANY_NAME else ())
    names = []
    for best in varied(fitting)[: P.names]:
        first = _completed(best, fitting)
        name, cover, score = first.form, first.cover, max(first.score, best.score)
        second = _second(first, fitting) if standard.allows_pairs else None
        if second and len(pair := _joined(name, second.form, language)) <= P.longest_pair:
            name, cover, score = pair, np.maximum(cover, second.cover), score + second.gain(cover)
        elif first.is_member and standard != ANY_NAME:
            continue
        if cover.mean() >= standard.cover and score >= standard.score:
            names.append(capitalised(name[: P.longest_name]))
    return names


def varied(phrases: Sequence[GroupPhrase]) -> list[GroupPhrase]:
    """Without those that are part of a better one, or hold it."""
    kept: list[GroupPhrase] = []
    for phrase in phrases[: P.read_phrases]:
        words = set(phrase.key)
        if not any(words <= set(other.key) or words >= set(other.key) for other in kept):
            kept.append(phrase)
    return kept


def least_subjects(pages: int) -> float:
    """How many of a group's pages must have its name in their title, opening or section."""
    return max(2, P.least_subjects * pages)


def _may_name(phrase: GroupPhrase) -> bool:
    """Pages on metals all mention iron, and are not about it."""
    if phrase.subjects < least_subjects(len(phrase.cover)):
        return False
    is_main = phrase.titles > 1 and phrase.mean - phrase.elsewhere >= P.name_cover
    return bool(phrase.mean > 2 * phrase.elsewhere and (is_main or not phrase.is_name))


def _completed(phrase: GroupPhrase, phrases: Sequence[GroupPhrase]) -> GroupPhrase:
    """The longer phrase that the pages nearly always have it in: "logical decoding"."""
    least = P.nearly_always * phrase.mean
    longer = (p for p in phrases if set(phrase.key) < set(p.key) and p.mean >= least)
    return next(longer, phrase)


def _second(first: GroupPhrase, phrases: Sequence[GroupPhrase]) -> GroupPhrase | None:
    """The one that best covers the pages that the first does not."""
    least = max(P.second * first.score, P.least_gain)
    rivals = (
        phrase
        for phrase in (phrases if first.mean < P.enough_cover else ())
        if set(phrase.key).isdisjoint(first.key) and phrase.gain(first.cover) >= least
        if phrase.titles and phrase.elsewhere < phrase.mean / 4
    )
    return max(rivals, key=lambda phrase: phrase.gain(first.cover), default=None)


def _joined(first: str, second: str, language: str) -> str:
    first, second = sorted([first, second], key=str.casefold)  # their scores are often close
    if " and " in f"{first} {second}":
        return f"{first}, {second}"
    return f"{first} {'and' if language == 'en' else '&'} {second}"


class ClusterLabel(NamedTuple):
    names: list[str]  # the best first; none if the pages have too little in common
    key_phrases: tuple[str, ...]


class Sections:
    """Finds the pages that head a group in its own site: a chapter's page, or a folder's index."""

    def __init__(self, pages: Sequence[PageFeatures]) -> None:
        self._pages = pages
        self._rows = {term_key(page.url): row for row, page in enumerate(pages)}
        indexes = ((_INDEX.search(page.url), row) for row, page in enumerate(pages))
        self._indexes = {found.string[: found.start()]: row for found, row in indexes if found}
        self._links = lru_cache(1000)(lambda row: set(pages[row].links.keys.tolist()))
        self.of = cache(self._of)

    def heads(self, group: Sequence[int], others: Sequence[int]) -> set[int]:
        """In an encyclopedia all of a group link to each other, and none stands out."""
        inside, outside = (Counter(h for r in rows for h in self.of(r)) for rows in (group, others))
        least = max(P.least_pages, P.stands_out * median(inside[row] for row in group))
        fitting = (
            head
            for head, count in inside.items()
            if count >= least and count * len(others) >= P.own * outside[head] * len(group)
            if len(self._pages[head].links.keys) <= P.head_links or head in self._indexes.values()
        )
        return set(sorted(fitting, key=lambda head: (-inside[head], head))[: P.most_heads])

    def _of(self, row: int) -> set[int]:
        """The page, the index pages of its folders, and the pages that it links to and from."""
        indexes = map(self._indexes.get, folders_of(self._pages[row].url))
        own = term_key(self._pages[row].url)
        linked = map(self._rows.__getitem__, self._rows.keys() & self._links(row))
        mutual = (other for other in linked if own in self._links(other))
        return {row, *mutual, *(index for index in indexes if index is not None)}


class Labeller:
    """For groups of these pages, by their rows."""

    def __init__(
        self, analyzer: Analyzer, pages: Sequence[PageFeatures], text_of: Callable[[int], str]
    ) -> None:
        self._analyzer, self.pages, self._sections = analyzer, pages, Sections(pages)
        titles, kept = Titles(page.title for page in pages), lru_cache(P.kept_pages)
        self._reader = cache(partial(PhraseReader, analyzer))
        self._title = kept(lambda row: titles.read(pages[row].title))
        self._prose = kept(lambda row: prose_of(text_of(pages[row].id)[: P.read_characters]))
        self._read_page = kept(
            lambda row, lead: self._reader(pages[row].own.language).read(self._title(row), lead)
        )

    def describe(
        self, parent: ClassPath, groups: list[Ints], rows: Ints, standard: Standard, is_new: bool
    ) -> list[ClusterLabel]:
        """Each group is set against the other `rows`, and a root against all other pages.

        Of a class that `is_new`, a group that will get no name gets no key phrases either.
        """
        least = P.hopeless * standard.cover * is_new
        drawn = _evenly(rows if parent else np.arange(len(self.pages)), P.other_pages)
        chosen = [_evenly(group, P.read_pages) for group in groups]
        read = self._read({*drawn, *(row for some in chosen for row in some)})
        labels = []
        for group, some in zip(groups, chosen, strict=True):
            language = Counter(self.pages[row].own.language for row in some).most_common(1)[0][0]
            own = {row: read[row] for row in some if self.pages[row].own.language == language}
            members = set(group.tolist())
            others = {row: read[row] for row in drawn if row not in members}
            above = {term for name in parent for term in self._reader(language).key(name)}
            found = [p for p in self._phrases(own, others, language, least) if set(p.key) - above]
            key_phrases = tuple(phrase.form for phrase in varied(found)[: P.key_phrases])
            labels.append(ClusterLabel(names_from(found, language, standard), key_phrases))
        return labels

    def _read(self, rows: Iterable[int]) -> ByRow:
        prose = {row: self._prose(row) for row in rows}
        counts = Counter(line for lines in prose.values() for line in set(lines))
        return {
            row: self._read_page(row, next((p for p in lines if counts[p] < P.copied), "")).copy()
            for row, lines in prose.items()
        }

    def _phrases(self, own: ByRow, others: ByRow, language: str, least: float) -> list[GroupPhrase]:
        """Those that several of the group's pages have, the best first.

        There are none unless a possible name leads its use on the other pages by `least`.
        """
        sections, pages = self._add_sections(own, list(others), language), list(own.values())
        keys = sorted({key for page in pages for key in page.prominence})
        covers, rest = np.hsplit(self._prominence(keys, own | others), [len(own)])
        elsewhere = rest.sum(axis=1) / max(len(others), 1)
        means = covers.mean(axis=1)
        lead = (means - elsewhere) * (np.count_nonzero(covers, axis=1) > 1)
        best = [n for n in np.argsort(-lead, kind="stable")[: P.candidates].tolist() if lead[n] > 0]
        subjects = Counter(key for page in pages for key in page.prominence)
        leads = (lead[n] for n in best if subjects[keys[n]] >= least_subjects(len(pages)))
        if next(leads, 0) < least:
            return []
        direction = unit(self._centre(own) - 0.5 * self._centre(others))
        cosines = _vectors([keys[n] for n in best], language) @ direction
        prose = " ".join(line for row in own for line in self._prose(row))
        spelling = Spelling(pages, prose, self._reader(language))
        titles = Counter(key for page in pages for key in page.titled)
        titled = (part for row in own for part in self._title(row).own[:1] if language == "en")
        found, kinds = [], [_kinds(title) for title in titled if title.count(" ") < MOST_WORDS]
        for n, cosine in zip(best, cosines.tolist(), strict=True):
            key, form = keys[n], spelling.usual_form(keys[n])
            heads_all = key in sections and np.mean(covers[n] > 0) >= P.whole_section
            is_name = spelling.is_name(form) and not heads_all
            merit = self._merit(key, form, cosine, language) * (P.proper if is_name else 1)
            merit = max(merit, P.section_merit * heads_all)
            merit *= P.section if key in sections else 1 if titles[key] else P.untitled
            is_member = titles[key] == 1 and sum(bool(_kinds(form) & k) for k in kinds) > P.siblings
            counts = titles[key], subjects[key], is_member
            cover = covers[n], means.item(n), elsewhere.item(n)
            found.append(GroupPhrase(key, form, merit, *cover, is_name, *counts))
        return sorted((p for p in found if p.merit), key=lambda phrase: (-phrase.score, phrase.key))

    def _prominence(self, keys: list[Key], pages: ByRow) -> Floats:
        """Phrases by pages: from where a page has the phrase, and from its stored terms' counts."""
        rows = {key: row for row, key in enumerate(keys)}
        stated = np.zeros((len(keys), len(pages)))
        for column, page in enumerate(pages.values()):
            for key in page.prominence.keys() & rows.keys():
                stated[rows[key], column] = page.prominence[key]
        if not keys:
            return stated
        words = list(map(_words, keys))
        sizes = np.array(list(map(len, words)))
        counts = self._counts([word for some in words for word in some], pages)
        uses = np.minimum.reduceat(counts, sizes.cumsum() - sizes)
        uses *= np.where(stated, 1, P.together ** (sizes[:, None] - 1))
        return np.asarray(stated + (1 - stated) * P.by_uses * uses / (uses + P.half_uses))

    def _counts(self, words: list[str], rows: Iterable[int]) -> Floats:
        """Words by pages, scaled down for a long page."""
        wanted, places = np.unique(term_keys(words), return_inverse=True)
        bags = [self.pages[row].own.terms for row in rows]
        terms = np.frombuffer(b"".join(bags), TERM)
        columns = np.arange(len(bags)).repeat([len(bag) // TERM.itemsize for bag in bags])
        lengths = np.bincount(columns, terms["count"], len(bags)).clip(P.usual_length)
        counts = np.zeros((len(wanted) + 1, len(bags)))
        counts[find(wanted, terms["key"]), columns] = terms["count"]
        return np.asarray(counts[places] * (P.usual_length / lengths) ** 0.7)

    def _add_sections(self, own: ByRow, others: list[int], language: str) -> set[Key]:
        """Gives the pages the titles of the chapters or folders that head the group."""
        heads, reader = self._sections.heads(list(own), others), self._reader(language)
        return {
            reader.add_whole(page, title, AS_SECTION)
            for row, page in (own.items() if heads else ())
            for head in sorted(heads & self._sections.of(row))
            for title in self._title(head).own[:1]
        }

    def _centre(self, rows: Iterable[int]) -> Floats:
        return unit(sum((self.pages[row].vector for row in rows), np.zeros(DIMENSIONS)))

    def _merit(self, key: Key, form: str, cosine: float, language: str) -> float:
        """How telling it is, and how near to the meaning that sets the pages apart."""
        rarity = sum(self._analyzer.rarity(term, language) for term in key) / P.enough_rarity
        merit = (0.15 + max(cosine, 0)) * min(rarity, 1) * (P.several_words if len(key) > 1 else 1)
        is_shouted = form.isupper() and (len(form) < 3 or len(key) > 1 or rarity < 1)
        return merit * (P.shouted if is_shouted else 1)


@lru_cache(2000)
def _kinds(name: str) -> frozenset[int]:
    """What WordNet has directly above any noun sense of it."""
    lexicon = load_lexicon()
    senses = (reading.sense for reading in lexicon.senses(name, "n"))
    return frozenset(above for sense in senses for above in lexicon.related(sense, *BROADER))


def _evenly(rows: Ints, most: int) -> list[int]:
    count = min(len(rows), most)
    return [int(rows[n * len(rows) // count]) for n in range(count)]


def _words(key: Key) -> list[str]:
    return "_".join(key).split("_")


def _vectors(keys: Sequence[Key], language: str) -> Floats:
    words = [word for key in keys for word in _words(key)]
    owners = np.eye(len(keys)).repeat([len(_words(key)) for key in keys], axis=1)
    terms = TermCounts.of_terms(language, words, np.ones(len(words)))
    return vectors_in(language).of_counts(terms, owners)
