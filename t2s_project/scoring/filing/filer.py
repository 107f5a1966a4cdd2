"""Files one page at a time, from the taxonomy and the ontology alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from msgspec import msgpack

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge
from t2s_project.scoring.filing.explanation import Explanation, Level, notes_on, shares, strongest
from t2s_project.scoring.filing.features import CLASS, STAMP_BYTES, Features, Gist, gist, vectors_of
from t2s_project.scoring.filing.hierarchy import TOP, ClassPath, Hierarchy
from t2s_project.scoring.filing.levels import Evidence
from t2s_project.scoring.filing.methods import Method, PaperMethod, T2SMethod
from t2s_project.scoring.filing.ontology import Ontology, OntologyMatch
from t2s_project.scoring.filing.tables import TableBuilder
from t2s_project.scoring.filing.weights import MODEL_WEIGHTS, WEIGHTS
from t2s_project.scoring.placement import Placement
from t2s_project.scoring.spec import Strategy
from t2s_project.text.memo import Memo
from t2s_project.text.terms import PageTerms

__all__ = ["Filer", "OntologyMatch"]

KEPT_LANGUAGES = 32


class Filer:
    """The three measures of T2S. `analyzer` must be the one that made the pages' terms.

    The tables for a language are built at its first page, or with `caches` read from the user's
    cache folder.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        analyzer: Analyzer,
        *,
        strategy: Strategy = "t2s",
        model: str | None = None,
        caches: bool = True,
    ) -> None:
        self.knowledge, self.analyzer = knowledge, analyzer
        self.learns = strategy != "paper"  # from the pages of a crawl, in the final filing
        self.model = model  # it has its say in the final filing, which has the pages' text
        self.weights = MODEL_WEIGHTS if model else WEIGHTS  # those of the final filing
        self.tree = Hierarchy(entry.path for entry in knowledge.classes)
        self.ontology = Ontology(knowledge, self.tree, analyzer)
        parts = knowledge, self.tree, self.ontology, analyzer
        self._t2s: Memo[str, T2SMethod] = Memo(self._t2s_method, KEPT_LANGUAGES)
        self._tables, self._caches = TableBuilder(knowledge, self.tree, analyzer.language), caches
        paper: Memo[str, PaperMethod] = Memo(partial(PaperMethod, *parts), KEPT_LANGUAGES)
        self._methods: Mapping[str, Method] = paper if strategy == "paper" else self._t2s
        self._latest = (empty := PageTerms.of("", {})), gist(empty)

    @property
    def stamp(self) -> bytes:
        """Packed features start with it, and hold only for a filer that has the same."""
        return self._tables.basis[:STAMP_BYTES]

    def match(self, terms: PageTerms) -> OntologyMatch:
        """The ontology's classes, properties and instances that the page names."""
        return self.ontology.match(self._gist(terms), self.language_of(terms))

    def place(self, terms: PageTerms, match: OntologyMatch) -> Placement:
        """Choose the best root, then the best child, for as long as one fits."""
        return self._decide(terms, match)[0]

    def file(self, terms: PageTerms, match: OntologyMatch) -> tuple[Placement, bytes]:
        """Its `place`, and its packed `Features` for the final filing, if that has use for any."""
        placement, features = self._decide(terms, match)
        return placement, self.stamp + msgpack.encode(features) if features else b""

    def place_query(self, text: str) -> Placement:
        """A query's class, found the way a page's is."""
        found = tuple(self.analyzer.terms(text))
        terms = PageTerms.of(self.analyzer.language, Counter(found), found)
        return self.place(terms, self.match(terms))

    def evidence(self, pages: Sequence[Features]) -> Evidence:
        """Pages by classes, under the default measures."""
        classes = np.frombuffer(b"".join([page.classes for page in pages]), CLASS)
        rows = np.arange(len(pages)).repeat([len(page.classes) // CLASS.itemsize for page in pages])
        parts = np.zeros((3, len(pages), len(self.tree)), np.float32)
        parts[0, rows, classes["number"]] = classes["words"]
        vectors = vectors_of(pages)
        for language in {page.language for page in pages}:
            own = [row for row, page in enumerate(pages) if page.language == language]
            memberships = [pages[row].memberships for row in own]
            found = self._t2s[language].evidence(parts[0, own], vectors[own], memberships)
            parts[:, own] = found.words, found.meaning, found.kind
        return Evidence(*parts)

    def explain(self, terms: PageTerms, match: OntologyMatch, placement: Placement) -> Explanation:
        """Which of the page's own terms and concepts gave which score, at each level."""
        number = self.tree.numbers.get(placement.class_path, TOP)
        steps = tuple(self._level(step, terms, match) for step in self.tree.lineage(number))
        return Explanation(steps, notes_on(placement, self.place(terms, match)))

    def terms_of(self, path: ClassPath, language: str) -> list[str]:
        """The terms of a class's name and of those that it lists."""
        number = self.tree.numbers.get(path)
        listed = () if number is None else self.knowledge.classes[number].terms
        texts = [path[-1], *(label.text for label in listed if label.language in ("", language))]
        return self.analyzer.terms(". ".join(texts), language)

    def _decide(self, terms: PageTerms, match: OntologyMatch) -> tuple[Placement, Features | None]:
        method = self._methods[self.language_of(terms)]
        number, scores, features = method.place(terms, self._gist(terms), match)
        return Placement(self.tree.path(number), scores, match.concepts), features

    def _t2s_method(self, language: str) -> T2SMethod:
        tables = self._tables.cached(language) if self._caches else self._tables.build(language)
        return T2SMethod(self.tree, self.ontology, language, tables)

    def _gist(self, terms: PageTerms) -> Gist:
        """`match` and `place` are called on one page in turn, so the latest is kept."""
        if (latest := self._latest)[0] is not terms:
            latest = self._latest = terms, gist(terms)
        return latest[1]

    def language_of(self, terms: PageTerms) -> str:
        return terms.language or self.analyzer.language

    def _level(self, number: int, terms: PageTerms, match: OntologyMatch) -> Level:
        language, domain = self.language_of(terms), self.ontology.fit(number, match.scores)
        rivals = [c for c in self.tree.children[self.tree.parents[number]].tolist() if c != number]
        reasons = self._methods[language].reasons(number, rivals, terms, match)
        return Level(
            self.tree.paths[number][-1],
            reasons.scores,
            shares(reasons.terms, lambda term: self.analyzer.surface(term, language)),
            self.ontology.shown({c: match.scores[c] for c in domain.members}, language),
            domain.inside,
            domain.outside,
            reasons.membership,
            strongest({self.tree.paths[c][-1]: score for c, score in reasons.rivals.items()}),
            reasons.meaning,
        )
