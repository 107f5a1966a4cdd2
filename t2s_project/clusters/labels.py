"""Names and key phrases for grown clusters, from what their own pages are about."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from t2s_project.clusters.batch import PageFeatures
from t2s_project.clusters.naming import Phrase, Standard, names_from, varied
from t2s_project.clusters.phrases import Key, PagePhrases, PhraseReader, prose_of
from t2s_project.clusters.sections import Sections
from t2s_project.clusters.titles import Titles
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.filing.arrays import Floats, Ints
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.text.lexicon import BROADER, load_lexicon
from t2s_project.text.vectors import DIMENSIONS, unit, vectors_in

READ_CHARACTERS, OFF_TOPIC_CHARACTERS = 3000, 1000  # of a page; fewer outside the feeds
READ_PAGES = 24  # of a group
OTHER_PAGES = 48  # that it is compared with
KEPT_PAGES = 400  # whose phrases are kept for the groups within theirs
CANDIDATES = 150
KEY_PHRASES = 5
SIBLINGS = 2  # titles, with its own, that may name things of the same kind as a name
COPIED = 3  # a paragraph that so many pages have is boilerplate
WHOLE_SECTION, SECTION_MERIT = 0.85, 0.6  # a title over this share of a group has at least that

# Factors on a phrase's merit.
SEVERAL_WORDS = 1.3
SECTION = 1.3  # the site itself calls the group so
PROPER = 0.6
UNTITLED = 0.6  # no title has it
SHOUTED = 0.45  # two capitals, or an ordinary word in capitals
ENOUGH_RARITY = 5.0


class Label(NamedTuple):
    names: list[str]  # the best first; none if the pages have too little in common
    key_phrases: tuple[str, ...]


class Labeller:
    """For groups of these pages, by their rows."""

    def __init__(
        self, analyzer: Analyzer, pages: Sequence[PageFeatures], text_of: Callable[[int], str]
    ) -> None:
        self._analyzer, self._pages, self._text_of = analyzer, pages, text_of
        self._reader = cache(lambda language: PhraseReader(analyzer, language))
        self._has_topic = any(page.verdict.on_topic for page in pages)
        self._read_page = lru_cache(KEPT_PAGES)(self._read_afresh)
        self._titles, self._sections = Titles(page.title for page in pages), Sections(pages)

    def describe(
        self, parent: ClassPath, groups: Sequence[Ints], rows: Ints, standard: Standard
    ) -> list[Label]:
        """Each group is set against the other `rows`, and a root against all other pages."""
        drawn = _evenly(rows if parent else np.arange(len(self._pages)), OTHER_PAGES)
        chosen = [_evenly(group, READ_PAGES) for group in groups]
        is_aside = self._has_topic and not self._pages[rows[0]].verdict.on_topic
        length = OFF_TOPIC_CHARACTERS if is_aside else READ_CHARACTERS
        read = self._read({*drawn, *(row for some in chosen for row in some)}, length)
        labels = []
        for group, some in zip(groups, chosen, strict=True):
            language = Counter(self._pages[row].language for row in some).most_common(1)[0][0]
            own = {row: read[row] for row in some if self._pages[row].language == language}
            others = {row: read[row] for row in drawn if row not in group}
            above = {term for name in parent for term in self._reader(language).key(name)}
            found = [p for p in self._phrases(own, others, language) if set(p.key) - above]
            key_phrases = tuple(phrase.form for phrase in varied(found)[:KEY_PHRASES])
            labels.append(Label(names_from(found, language, standard), key_phrases))
        return labels

    def _read(self, rows: Iterable[int], length: int) -> dict[int, PagePhrases]:
        prose = {row: prose_of(self._text_of(self._pages[row].id)[:length]) for row in rows}
        counts = Counter(line for lines in prose.values() for line in set(lines))
        read = {}
        for row, lines in prose.items():
            own = tuple(line for line in lines if counts[line] < COPIED)
            read[row] = self._read_page(row, own).copy()
        return read

    def _read_afresh(self, row: int, prose: tuple[str, ...]) -> PagePhrases:
        page = self._pages[row]
        return self._reader(page.language).read(self._titles.read(page.title), prose)

    def _phrases(
        self, own: dict[int, PagePhrases], others: dict[int, PagePhrases], language: str
    ) -> list[Phrase]:
        """Those that several of the group's pages have, the best first."""
        sections = self._add_sections(own, list(others), language)
        direction = unit(self._centre(own) - 0.5 * self._centre(others))
        pages = list(own.values())
        common = {word for page in pages for word in page.common_words()}
        titled = (self._titles.read(self._pages[row].title).own for row in own)
        found, kinds = [], [_kinds(parts[0]) for parts in titled if parts and language == "en"]
        for key in _shared(pages):
            cover = np.array([page.prominence.get(key, 0) for page in pages])
            elsewhere = sum(p.prominence.get(key, 0) for p in others.values()) / (len(others) or 1)
            if elsewhere * len(pages) >= cover.sum():
                continue
            form, titles = _usual_form(key, pages, language), sum(key in p.titled for p in pages)
            is_name = form[0].isupper() and not form.isupper() and language != "de"
            is_name = is_name and common.isdisjoint(form.lower().split())
            heads_all = key in sections and np.mean(cover > 0) >= WHOLE_SECTION
            is_name = is_name and not heads_all
            merit = self._merit(key, form, direction, language) * (PROPER if is_name else 1)
            merit = max(merit, SECTION_MERIT * heads_all)
            merit *= SECTION if key in sections else 1 if titles else UNTITLED
            subjects = sum(key in page.subjects for page in pages)
            is_member = titles == 1 and sum(bool(_kinds(form) & k) for k in kinds) > SIBLINGS
            found.append(
                Phrase(key, form, merit, cover, elsewhere, is_name, titles, subjects, is_member)
            )
        ranked = sorted((-phrase.score, phrase.key, phrase) for phrase in found)
        return [phrase for loss, _, phrase in ranked if loss < 0]

    def _add_sections(
        self, own: dict[int, PagePhrases], others: list[int], language: str
    ) -> set[Key]:
        """Gives the pages the titles of the chapters or folders that head the group."""
        heads, reader = self._sections.heads(list(own), others), self._reader(language)
        return {
            reader.add_section(page, title)
            for row, page in (own.items() if heads else ())
            for head in sorted(heads & self._sections.of(row))
            for title in self._titles.read(self._pages[head].title).own[:1]
        }

    def _centre(self, rows: Iterable[int]) -> Floats:
        return unit(sum((self._pages[row].vector for row in rows), np.zeros(DIMENSIONS)))

    def _merit(self, key: Key, form: str, direction: Floats, language: str) -> float:
        """How telling it is, and how near to the meaning that sets the pages apart."""
        terms = dict.fromkeys(self._analyzer.terms(form, language), 1)
        cosine = float(vectors_in(language).of_text(terms) @ direction)
        rarity = sum(self._analyzer.rarity(term, language) for term in key) / ENOUGH_RARITY
        merit = (0.15 + max(cosine, 0)) * min(rarity, 1) * (SEVERAL_WORDS if len(key) > 1 else 1)
        return merit * (SHOUTED if form.isupper() and (len(form) < 3 or rarity < len(key)) else 1)


@lru_cache(2000)
def _kinds(name: str) -> frozenset[int]:
    """What WordNet has directly above any noun sense of it."""
    lexicon = load_lexicon()
    senses = (reading.sense for reading in lexicon.senses(name, "n"))
    return frozenset(above for sense in senses for above in lexicon.related(sense, *BROADER))


def _evenly(rows: Ints, most: int) -> list[int]:
    count = min(len(rows), most)
    return [int(rows[n * len(rows) // count]) for n in range(count)]


def _shared(pages: Sequence[PagePhrases]) -> list[Key]:
    totals, counts = defaultdict[Key, float](float), Counter[Key]()
    for page in pages:
        counts.update(page.prominence.keys())
        for key, prominence in page.prominence.items():
            totals[key] += prominence
    return sorted((k for k in totals if counts[k] > 1), key=lambda k: (-totals[k], k))[:CANDIDATES]


def _usual_form(key: Key, pages: Sequence[PagePhrases], language: str) -> str:
    """Titles capitalise what prose does not, and a cluster of comets is "Comets"."""
    uses = Counter(form for page in pages for form in page.forms.get(key, ()))

    def weight(form: str) -> int:
        is_plural = language == "en" and form.partition(" of ")[0].endswith("s")
        return uses[form] * (4 if form.islower() else 1) * (4 if is_plural else 1)

    return max(sorted(uses), key=weight)
