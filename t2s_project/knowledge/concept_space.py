"""Explicit semantic analysis: a topic described by the articles under a Wikipedia category.

The articles are the axes of a vector space, and the topic's own article, mapped into that space,
is the topic. The source paper gives no formulas, so these are ours.
"""

import math
import re
from collections import Counter, defaultdict

from msgspec import Struct

from t2s_project.knowledge.analyzer import Analyzer

_QUALIFIER = re.compile(r"\s*\([^()]*\)$")
_LONGEST_NAME = 6  # words; a longer title is a description that no page repeats
_PER_LEVEL = 0.7
_SYNONYM = 0.7  # redirects include misspellings and side issues
_AMBIGUOUS = 0.5  # on a page, the word may have its other sense


class Article(Struct, frozen=True, array_like=True):
    """One concept."""

    title: str
    depth: int = 0  # subcategories between it and the topic's category
    synonyms: tuple[str, ...] = ()  # the titles that redirect to it
    summary: str = ""  # its opening sentences

    @property
    def names(self) -> list[str]:
        """Its title and synonyms as running text has them: "Crane (bird)" is "Crane"."""
        names = (_QUALIFIER.sub("", name) for name in (self.title, *self.synonyms))
        return [name for name in names if 0 < len(name.split()) <= _LONGEST_NAME]


class ConceptSpace(Struct, frozen=True):
    """The analyzer given to the methods must have `phrases` among its extra labels."""

    category: str  # without "Category:"
    articles: tuple[Article, ...]
    description: str = ""  # the text of the topic's own article; empty if it has none
    language: str = "en"
    complete: bool = True  # False if a limit of size or calls cut the walk short

    @property
    def phrases(self) -> list[str]:
        """Every name in the space."""
        names = (name for article in self.articles for name in article.names)
        return list(dict.fromkeys([self.category, *names]))

    def topic_terms(self, analyzer: Analyzer) -> dict[str, float]:
        """The term of each name, weighted 0 to 1 by the concept that it stands for.

        A concept weighs by its nearness, raised by mentions in the description.
        """
        nearness = self._nearness(analyzer)
        senses = self._senses(analyzer, nearness)
        counts = Counter(analyzer.terms(self.description, self.language))
        mentions: Counter[str] = Counter()
        for term, found in senses.items():
            mentions[found[0].title] += counts[term]
        terms = {}
        for term, (article, *others) in senses.items():
            near, title = nearness[article.title], _QUALIFIER.sub("", article.title)
            weight = 1 - (1 - 0.8 * near) / (1 + near * math.log1p(mentions[article.title]))
            own = term == analyzer.term(title, self.language)
            doubt = _AMBIGUOUS if others or (own and title != article.title) else 1.0
            terms[term] = weight * doubt * (1.0 if own else _SYNONYM)
        if term := analyzer.term(self.category, self.language):
            terms[term] = 1.0
        return dict(sorted(terms.items(), key=lambda item: -item[1]))

    def _senses(self, analyzer: Analyzer, nearness: dict[str, float]) -> dict[str, list[Article]]:
        """Disambiguation: the concepts that each term names, the nearest to the topic first."""
        senses = defaultdict(list)
        for article in sorted(self.articles, key=lambda article: -nearness[article.title]):
            for term in dict.fromkeys(analyzer.term(name, self.language) for name in article.names):
                if term and not term.isdigit():
                    senses[term].append(article)
        return senses

    def _nearness(self, analyzer: Analyzer) -> dict[str, float]:
        """0 to 1, from depth and from a summary's likeness to the topic, against the median's."""
        text = self.description or "\n".join(article.summary for article in self.articles)
        topic = self._vector(analyzer, f"{self.category}\n{text}")
        likeness = {}
        for article in self.articles:
            if article.summary:
                vector = self._vector(analyzer, article.summary)
                likeness[article.title] = sum(w * topic.get(t, 0.0) for t, w in vector.items())
        usual = sorted(likeness.values())[len(likeness) // 2] if likeness else 0.0
        fit = {title: min(1.0, value / usual) for title, value in likeness.items() if usual}
        return {
            article.title: _PER_LEVEL**article.depth * (0.25 + 0.75 * fit.get(article.title, 0.8))
            for article in self.articles
        }

    def _vector(self, analyzer: Analyzer, text: str) -> dict[str, float]:
        """TF-IDF, of unit length."""
        counts = Counter(analyzer.terms(text, self.language))
        weights = {
            term: (1 + math.log(count)) * analyzer.rarity(term, self.language)
            for term, count in counts.items()
        }
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}
