"""The names that some of a class's pages could go by, each with the pages that it is true of.

They come from the site's sections, from WordNet's kinds, and from the phrases of the titles.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from t2s_project.clusters.batch import PageFeatures
from t2s_project.clusters.grounds import prominence
from t2s_project.clusters.kinds import is_counted, kinds_of, subjects
from t2s_project.clusters.phrases import Key, PhraseReader, Spelling, Titles, capitalised, prose_of
from t2s_project.clusters.sections import PLUMBING, WITHIN, Sections
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.scoring.arrays import Ints
from t2s_project.store.results import Grounds
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.nouns import plural, singular


class LabelParameters(NamedTuple):
    """Those of finding the names, and their merits."""

    most_phrases: int = 300
    least_titles: int = 3
    least_nouns: int = 3  # that are of one kind
    nearly_always: float = 0.75  # a phrase that so often is part of a longer one is a scrap
    whole_site: float = 0.6  # a heading that this share of all pages have
    attested: float = 0.3  # of the pages of a kind must use its name
    longest_name: int = 60

    read_characters: int = 3000  # of a page, for its opening and for how words are spelled
    read_untitled: int = 128  # pages of a class whose openings stand in for titles
    read_pages: int = 8  # of a cluster
    shown_pages: int = 12  # of a cluster, to a model that names it
    key_phrases: int = 5

    kind: float = 1.6
    chapter: float = 1.5
    folder: float = 1.0
    crumb: float = 1.2
    heading: float = 0.7
    several_words: float = 1.3
    known: float = 1.3  # WordNet has the phrase
    shouted: float = 0.5  # two or three capitals
    enough_rarity: float = 5.0


P = LabelParameters()


class Label(NamedTuple):
    """A name, and the rows that it is true of for certain."""

    name: str  # empty for a phrase, which is spelled only if it is chosen
    key: Key
    grounds: Grounds
    rows: list[int]
    merit: float
    is_term: bool = False  # of several words, and in WordNet

    @property
    def is_section(self) -> bool:
        return bool(self.name) and not self.grounds.kind


class Labeller:
    """For these pages, by their rows."""

    def __init__(
        self, analyzer: Analyzer, pages: Sequence[PageFeatures], text_of: Callable[[int], str]
    ) -> None:
        self._analyzer, self.pages, self._sections = analyzer, pages, Sections(pages)
        self._titles, self._text_of = Titles(page.title for page in pages), text_of
        self.reader = cache(partial(PhraseReader, analyzer))
        self._title = cache(lambda row: self._titles.read(pages[row].title))
        self._labelled = Counter((x, p.verdict.on_topic) for p in pages for x in set(p.own.labels))
        self._titled, self._kinds = cache(self._title_phrases), cache(self._page_kinds)

    def language_of(self, rows: Ints) -> str:
        counts = Counter[str](self.pages[row].own.language for row in rows.tolist())
        return counts.most_common(1)[0][0]

    def labels(self, rows: Ints, language: str, least: int, is_needed: bool) -> list[Label]:
        """Those that may be true of at least so many of the rows.

        The openings stand in for missing titles, and add to them where any name `is_needed`.
        """
        own = [row for row in rows.tolist() if self.pages[row].own.language == language]
        kinds = self._of_kinds(own, least) if language == "en" else ()
        sections = self._of_sections(rows.tolist(), language, least)
        found = *kinds, *sections, *self._of_headings(own, language, least)
        found += tuple(self._of_phrases(own, language, is_needed))
        named = (x for x in found if x.key and len(x.name or x.grounds.phrase) <= P.longest_name)
        return [label for label in named if label.name.lower() not in PLUMBING]

    def describe(self, label: Label, group: Ints, others: Ints) -> tuple[Label, tuple[str, ...]]:
        """The label with its name, and the key phrases that set its pages apart from the others."""
        reader = self.reader(language := self.language_of(group))
        prose = {row: self._prose(row) for row in _evenly(group, P.read_pages)}
        forms = [pair for row in group.tolist() for pair in self._titled(row).items()]
        forms += [pair for lines in prose.values() for pair in reader.opening(lines).items()]
        text = " ".join(line for lines in prose.values() for line in lines)
        spelling = Spelling([*forms, (label.key, label.grounds.phrase)], text, reader)
        is_slug = bool(label.grounds.folder) and label.name.islower() and language == "en"
        if not label.name:
            label = label._replace(name=spelling.usual_form(label.key))
        elif (label.grounds.kind or is_slug) and spelling.is_counted(label.name):
            label = label._replace(name=plural(label.name))
        counts = Counter(key for key, _ in forms)
        keys = sorted(key for key, count in counts.most_common(P.most_phrases // 5) if count > 1)
        best = [label.key] if label.grounds.terms else []
        if keys:
            inside, outside = _evenly(group, 2 * P.read_pages), _evenly(others, 3 * P.read_pages)
            found = prominence(keys, [self.pages[row].own for row in (*inside, *outside)])
            leads = found[:, : len(inside)].mean(axis=1)
            leads -= found[:, len(inside) :].sum(axis=1) / max(len(outside), 1)
            leads *= [self._merit(key, language) for key in keys]
            best += [keys[n] for n in np.argsort(-leads, kind="stable") if leads[n] > 0]
        phrases = tuple(map(spelling.usual_form, _varied(best)[: P.key_phrases]))
        return label._replace(name=capitalised(_lowered(label.name))), phrases

    def samples(self, group: Ints) -> list[tuple[str, str]]:
        """The titles and openings of some of the pages."""
        rows = _evenly(group, P.shown_pages)
        return [(self.pages[row].title, self._prose(row)[0]) for row in rows]

    def _of_kinds(self, rows: list[int], least: int) -> Iterator[Label]:
        """Each goes by the word for it that its pages use most."""
        members, reader, lexicon = defaultdict(list), self.reader("en"), load_lexicon()
        nouns = defaultdict(set)
        for row in rows:
            for sense, noun in self._kinds(row).items():
                members[sense].append(row)
                nouns[sense].add(noun)
        for sense, inside in sorted(members.items()):
            if len(inside) < least or len(nouns[sense]) < P.least_nouns:
                continue
            words = {key: word for word in lexicon.lemmas(sense)[::-1] if (key := reader.key(word))}
            if not (keys := [key for key in words if len(key) == len(_content(words[key]))][::-1]):
                continue
            pages = [self.pages[row].own for row in _evenly(np.array(inside), 3 * P.read_pages)]
            used = (prominence(keys, pages) > 0.1).mean(axis=1)
            if used.max() >= P.attested:
                word = words[key := keys[used.argmax()]]
                name = plural(word) if is_counted(sense) else word
                name = name.title() if lexicon.is_proper(sense) and " " not in name else name
                grounds = Grounds(word, key, lexicon.name(sense))
                yield Label(name, key, grounds, inside, P.kind * used.max() ** 0.5, len(key) > 1)

    def _of_sections(self, rows: list[int], language: str, least: int) -> Iterator[Label]:
        reader = self.reader(language)
        for url, head, inside, words in self._sections.among(rows, least):
            titles = [] if head is None else self._title(head).own[:1]
            key, name = reader.heading(titles[0]) if titles else ((), "")
            if head is not None and self._is_navigation(name, head):
                key, name = (), ""
            if not words:
                listed = () if head is None else tuple(self.pages[head].outlinks.tolist())
                yield Label(name, key, Grounds(chapter=url, listed=listed), inside, P.chapter)
                continue
            # An index page's title may be a slogan, or that of the folder's first page.
            if not set(key) & set(reader.key(words)):
                is_plain = language == "en" and all(map(_is_word, words.split()))
                is_plain = is_plain and bool(load_lexicon().senses(words.split()[-1], "n"))
                shared = Counter(part for row in inside for part in self._title(row).own)
                usual = [part for part, count in shared.most_common(1) if 2 * count > len(inside)]
                key, name = reader.heading(usual[0] if usual else words if is_plain else "")
            yield Label(name, key, Grounds(name, key, folder=url), inside, P.folder)

    def _is_navigation(self, name: str, row: int) -> bool:
        """Beside the words of its site's name it has only such as "contents"."""
        own = set(name.lower().split()) - set(" ".join(self._title(row).site).lower().split())
        return bool(own) and own <= PLUMBING

    def _of_headings(self, rows: list[int], language: str, least: int) -> Iterator[Label]:
        """Breadcrumbs and tags, and what titles repeat whole: a column's or a site's name."""
        members, on_topic = defaultdict(list), bool(rows) and self.pages[rows[0]].verdict.on_topic
        for row in rows:
            for part in {*self._title(row).site, *self.pages[row].own.labels}:
                members[part].append(row)
        for part, inside in sorted(members.items()):
            is_within = len(inside) >= max(least, WITHIN * self._labelled[part, on_topic])
            if is_within and self._titles.count(part) < P.whole_site * len(self.pages):
                key, name = self.reader(language).heading(part)
                merit = P.crumb if self._labelled[part, on_topic] else P.heading
                yield Label(name, key, Grounds(part, key), inside, merit)

    def _of_phrases(self, rows: list[int], language: str, is_needed: bool) -> Iterator[Label]:
        members, forms = defaultdict[Key, list[int]](list), {}
        untitled = np.array([row for row in rows if is_needed or not self._titled(row)])
        found = {row: self._titled(row) for row in rows}
        if 2 * len(untitled) > len(rows):
            opening = self.reader(language).opening
            for row in _evenly(untitled, P.read_untitled):
                found[row] = opening(self._prose(row)) | found[row]
        for row, phrases in found.items():
            forms.update(phrases)
            for key in phrases:
                members[key].append(row)
        keys = [key for key in members if len(members[key]) >= P.least_titles]
        keys = sorted(keys, key=lambda key: (-len(members[key]), key))[: P.most_phrases]
        scraps = {
            key[start:end]
            for key in keys
            for start in range(len(key))
            for end in range(start + 1, len(key) + (start > 0))
            if len(members[key]) >= P.nearly_always * len(members.get(key[start:end], ()))
        }
        for key in keys:
            if key not in scraps:
                is_known = len(key) > 1 and language == "en" and _is_word(forms[key])
                merit = self._merit(key, language) * (P.known if is_known else 1)
                merit *= P.shouted if forms[key].isupper() and len(forms[key]) < 4 else 1
                yield Label("", key, Grounds(forms[key], key), members[key], merit, is_known)

    def _merit(self, key: Key, language: str) -> float:
        """How telling a phrase is."""
        rarity = sum(self._analyzer.rarity(term, language) for term in key) / P.enough_rarity
        return min(rarity, 1) * (P.several_words if len(key) > 1 else 1)

    def _title_phrases(self, row: int) -> dict[Key, str]:
        return self.reader(self.pages[row].own.language).titled(self._title(row).own)

    def _page_kinds(self, row: int) -> dict[int, str]:
        """Each with the noun that is of that kind."""
        nouns = subjects(next(iter(self._title(row).own), ""), self.pages[row].own.kind)
        return {sense: singular(noun) for noun in nouns[::-1] for sense in kinds_of(noun)}

    def _prose(self, row: int) -> list[str]:
        return prose_of(self._text_of(self.pages[row].id)[: P.read_characters])


def _varied(keys: Sequence[Key]) -> list[Key]:
    """Without those that are part of an earlier one, or hold it."""
    kept: list[Key] = []
    for key in keys:
        if not any({*key} <= {*other} or {*key} >= {*other} for other in kept):
            kept.append(key)
    return kept


def _lowered(name: str) -> str:
    """A menu may have ordinary words in capitals.

    >>> _lowered("OUR RESEARCH"), _lowered("DNA"), _lowered("NASA")
    ('our research', 'DNA', 'NASA')
    """
    readings = load_lexicon().senses(last := name.rpartition(" ")[2])
    is_word = len(last) > 4 and any(not load_lexicon().is_proper(r.sense) for r in readings)
    return name.lower() if name.isupper() and is_word else name


def _content(phrase: str) -> list[str]:
    return [word for word in phrase.split() if word != "of"]


def _is_word(text: str) -> bool:
    return len(text) > 2 and bool(load_lexicon().senses(text))


def _evenly(rows: Ints, most: int) -> list[int]:
    count = min(len(rows), most)
    return [int(rows[n * len(rows) // count]) for n in range(count)]
