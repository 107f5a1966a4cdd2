"""The topic in the space of word vectors, and in that of --model."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import shipped_classes
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.topic.model import RIVALS, Part, Source, Topic
from t2s_project.scoring.topic.summary import top_terms
from t2s_project.text.embeddings import EmbeddingCache, Encoder, load_encoder, opening
from t2s_project.text.vectors import DIMENSIONS, Vectors, unit, vectors_in

DESCRIBING = 30  # terms that stand for a sense, a class or a concept
NAME_CREDIT = 0.1  # cosine
ABOUT = 0.35  # the cosine with a name of a page that is about it
UNSAID = 0.12  # the cosine that a page has with the meant sense, at the least
SENSE_STEP = 0.03  # a lead in cosine that makes one sense e times as likely as another
CLEAR_SENSE = 0.2  # the seeds' cosine with a sense that they plainly use
LEAST_TRUST = 0.1


class Meaning:
    """What the query means, as unit vectors."""

    def __init__(self, topic: Topic, analyzer: Analyzer) -> None:
        self._topic, self._analyzer = topic, analyzer
        self._vectors = vectors_in(topic.spec.language)
        self.alternatives = np.array([self._sum(parts) for parts in topic.alternatives])
        self.whole = unit(self.alternatives.sum(axis=0))
        self._axes = list(map(self._axes_of, topic.alternatives, self.alternatives))
        words = ([t for p in parts for t in self._terms(p)] for parts in topic.alternatives)
        # For each alternative, the share of its words that have vectors.
        self.known = [
            float(np.mean([self._vectors.knows(t) for t in row if "_" not in t] or [False]))
            for row in words
        ]
        self._rivals: dict[str, Vectors] = {}  # by a part's text, from the first training on
        self._senses = [
            (self._senses_of(part, _rivals(part)), self._senses_of(part, part.ruled_out))
            for part in topic.parts()
            if part.ruled_out
        ]

    def fit(self, page: Vectors, alternative: int, held: Sequence[float]) -> tuple[float, float]:
        """The page's cosine with an alternative, and its ceiling.

        Alternatives tend to be sides of one subject, so the whole query has a say in each. A name
        can add only so much to the words beside it: Germany is no German philosopher. The ceiling
        is 1, falling to 0 as the page lacks a quoted part, or lacks a name and is not about it.
        """
        parts, ceiling = self._topic.alternatives[alternative], 1.0
        nearness, subject, *cosines = (self._axes[alternative] @ page).tolist()
        for part, cosine, share in zip(parts, cosines, held, strict=True):
            if part.quoted:
                ceiling *= share
            elif (part.is_name or part.role == "subject") and len(parts) > 1:
                # Mars is near to Mercury in meaning, but nearer to "planet".
                rivals = [c for c in cosines if c != cosine and part.role == "subject"]
                about = max([ABOUT, *rivals])
                ceiling *= max(share, sigmoid((cosine - about) / SENSE_STEP))
        return (min(nearness, subject + NAME_CREDIT) if subject else nearness), ceiling

    def allowance(self, page: Vectors) -> float:
        """1, falling to 0 as the page is nearer to a sense that is ruled out than to the others."""
        leads = (
            (meant @ page).max(initial=UNSAID) - (others @ page).max()
            for meant, others in self._senses
        )
        return min((sigmoid(float(lead) / SENSE_STEP + 1) for lead in leads), default=1.0)

    def trust(self, pages: Sequence[Vectors]) -> dict[str, float]:
        """New weights for the senses, classes and concepts of a word, as these pages use them."""
        trust: dict[str, float] = {}
        for part in self._topic.parts() if pages else ():
            if part.settled or part.sources[0].kind != "word" or len(rivals := _rivals(part)) < 2:
                continue
            if part.text not in self._rivals:
                self._rivals[part.text] = self._senses_of(part, rivals)
            support = self._rivals[part.text] @ unit(np.sum(pages, axis=0))
            if support.max() >= CLEAR_SENSE:
                # Sources that agree never have quite the same support, so most of it is enough.
                lack = (support - 2 / 3 * support.max()).clip(max=0)
                odds = [source.weight for source in rivals] * np.exp(lack / SENSE_STEP)
                for source, share in zip(rivals, (odds / odds.max()).tolist(), strict=True):
                    weight = round(max(share, LEAST_TRUST), 1)
                    trust[source.name] = max(weight, trust.get(source.name, 0.0))
        return trust

    def _axes_of(self, parts: Sequence[Part], own: Vectors) -> Vectors:
        """The rows that `fit` reads: an alternative, its subject, and each of its parts."""
        subject = self._sum([part for part in parts if not part.narrows])
        return np.array([(own + self.whole) / 2, subject, *(self._sum([part]) for part in parts)])

    def _sum(self, parts: Sequence[Part]) -> Vectors:
        """An ambiguous word is drawn toward the senses that are left to it."""
        words = self._vectors.of_text({term: 1 for part in parts for term in self._terms(part)})
        senses = (self._senses_of(p, _rivals(p))[:1].sum(axis=0) for p in parts if p.ruled_out)
        return unit(sum(senses, 2 * words))

    def _terms(self, part: Part) -> list[str]:
        """A part's own words, and those that the user added; for any other part, its top terms."""
        first, added = part.sources[0], [s for s in part.sources if s.kind == "terms"]
        if first.kind == "word":
            more = map(self._analyzer.surface, top_terms(added, self._analyzer, DESCRIBING // 3))
            return self._analyzer.terms(", ".join([part.text, first.note, *more]))
        name = [] if first.kind == "examples" else self._analyzer.terms(_name(part))
        return [*name, *top_terms(part.sources, self._analyzer, DESCRIBING // 3)]

    def _senses_of(self, part: Part, sources: Iterable[Source]) -> Vectors:
        """A row for each source, from what is under it and above it, less the word itself."""
        own = set(self._analyzer.terms(part.text))

        def vector(terms: Iterable[str]) -> Vectors:
            return self._vectors.of_text({t: 1 for t in terms if own.isdisjoint(t.split("_"))})

        rows = [
            unit(vector(top_terms([source], self._analyzer, DESCRIBING)) + 2 * vector(source.signs))
            for source in sources
        ]
        return np.array(rows, np.float32).reshape(-1, DIMENSIONS)


class Embedder:
    """A transformer's unit vectors, less what it gives to any text, so that models are alike."""

    def __init__(self, topic: Topic, model: str, analyzer: Analyzer) -> None:
        self._encoder = load_encoder(model)
        self._pages: Encoder | EmbeddingCache = self._encoder
        subjects = [item.path[0] for item in shipped_classes() if len(item.path) == 1]
        self._common = self._encoder.encode(subjects).mean(axis=0)
        texts = [" ".join(_text(part, analyzer) for part in parts) for parts in topic.alternatives]
        self.query = unit(unit(self._encoder.encode(texts) - self._common / 2).sum(axis=0))

    def cache_in(self, data: Path) -> None:
        self._pages = EmbeddingCache(self._encoder, data)

    def of_page(self, title: str, text: str) -> Vectors:
        return unit(self._pages.encode([opening(title, text)])[0] - self._common / 2)


def with_trust(topic: Topic, trust: Mapping[str, float]) -> Topic:
    """The topic with new weights for its senses, classes and concepts."""

    def weighted(old: Source) -> Source:
        return replace(old, weight=trust.get(old.name, old.weight)) if old.kind in RIVALS else old

    def reweighted(part: Part) -> Part:
        return replace(part, sources=tuple(map(weighted, part.sources)))

    return replace(topic, alternatives=tuple(tuple(map(reweighted, a)) for a in topic.alternatives))


def _rivals(part: Part) -> list[Source]:
    return [source for source in part.sources if source.kind in RIVALS]


def _name(part: Part) -> str:
    return part.sources[0].name if part.sources[0].kind == "wikipedia" else part.text


def _text(part: Part, analyzer: Analyzer) -> str:
    if part.sources[0].kind == "examples":
        return " ".join(map(analyzer.surface, top_terms(part.sources, analyzer, DESCRIBING)))
    return _name(part)
