"""From what the user said to the terms that pages are scored by."""

from collections.abc import Container, Sequence

import numpy as np

from t2s_project.config.spec import TopicSpec
from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.concept_space import ConceptSpace
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import Document
from t2s_project.scoring.logistic import fit_logistic
from t2s_project.scoring.topic.meaning import Meaning, with_trust
from t2s_project.scoring.topic.model import Examples, Part, Source, Topic
from t2s_project.scoring.topic.sketch import UNIT, Sketcher, term_matrix, unpack_vector
from t2s_project.scoring.topic.widener import BROADER_CLASS, Widener

MAX_EXAMPLES = 500
SPREAD = 12.0  # of the weights' prior; unit vectors of different pages barely overlap
KEY_TERMS = 60


def compile_topic(
    spec: TopicSpec,
    knowledge: Knowledge,
    *,
    like: Sequence[Document] = (),
    unlike: Sequence[Document] = (),
    space: ConceptSpace | None = None,
) -> Topic:
    """Widen the query. Classes, concepts and a Wikipedia category are further alternatives."""
    widener = Widener(spec, knowledge)
    phrases = tuple(space.phrases if space else ())
    analyzer = Analyzer(widener.general, [*widener.phrases, *phrases], language=spec.language)
    category = examples = None
    if space:
        category = Source("wikipedia", space.category, names=space.topic_terms(analyzer))
    if like or unlike:
        examples = train_examples(like, unlike, analyzer, set(map(analyzer.term, widener.phrases)))
    topic = assemble(widener, category, examples, phrases)
    if like:
        sketches = map(Sketcher(analyzer, {}).sketch, map(analyzer.page_terms, like))
        trust = Meaning(topic, analyzer).trust([unpack_vector(page.meaning) for page in sketches])
        return with_trust(topic, trust)
    return topic


def assemble(
    widener: Widener, category: Source | None, examples: Examples | None, phrases: Sequence[str]
) -> Topic:
    """The widened query, joined with what was learned from a Wikipedia category and examples."""
    spec, context = widener.spec, widener.context()
    if spec.threshold is not None and not 0 <= spec.threshold <= 1:
        raise InputError("The threshold must lie between 0 and 1.")
    alternatives = [*widener.alternatives(), *widener.chosen()]
    if category:
        alternatives.append((Part(f"Category:{category.name}", 1.0, (category,)),))
    if examples and examples.liked and alternatives:
        context.append(examples_source(examples, BROADER_CLASS))
    elif examples and examples.liked:
        alternatives.append((Part("example pages", 1.0, (examples_source(examples, 1.0),)),))
    if not alternatives:
        raise InputError("The query has no word to look for.")
    topic = Topic(
        spec=spec,
        phrases=tuple(dict.fromkeys([*widener.phrases, *phrases])),
        alternatives=tuple(alternatives),
        context=tuple(context),
        excluded=tuple(widener.excluded()),
        examples=examples,
    )
    return widener.with_own_terms(topic)


def train_examples(
    like: Sequence[Document], unlike: Sequence[Document], analyzer: Analyzer, query: Container[str]
) -> Examples:
    """A logistic regression, as in the regional-seeds paper's crawler.

    The query's own terms are left out: wanted and unwanted pages both have them.
    """
    if len(like) + len(unlike) > MAX_EXAMPLES:
        raise InputError(f"Give at most {MAX_EXAMPLES} example pages.")
    sketcher, vectors = Sketcher(analyzer, {}), []
    for document in (*like, *unlike):
        vector = sketcher.sketch(analyzer.page_terms(document)).vector
        vectors.append({term: value for term, value in vector.items() if term not in query})
        if not vector:
            raise InputError(f"The example page {document.url} has no text.")
    return _regress(vectors, [True] * len(like) + [False] * len(unlike))


def _regress(vectors: Sequence[dict[str, int]], liked: Sequence[bool]) -> Examples:
    """With no bias, a page that resembles no example scores 0, which leaves it to the query."""
    columns, matrix = term_matrix(vectors)
    matrix /= UNIT
    # The weights lie in the span of the examples, which are far fewer than the terms.
    values, axes = np.linalg.eigh((matrix @ matrix.T).astype(float))
    axes, scales = axes[:, values > 1e-5], np.sqrt(values[values > 1e-5])
    zeros = np.zeros(len(scales))
    fitted = fit_logistic(axes * scales, np.array(liked, float), zeros, zeros + SPREAD)
    weights = (axes / scales @ fitted) @ matrix
    rounded = dict(zip(columns, np.round(weights, 3).tolist(), strict=True))
    return Examples(rounded, sum(liked), len(liked) - sum(liked))


def examples_source(examples: Examples, weight: float) -> Source:
    """The liked pages' key terms. They guide links, and stand for the query where there is none."""
    best = sorted(examples.weights.items(), key=lambda item: -item[1])[:KEY_TERMS]
    cues = {term: round(value / best[0][1], 2) for term, value in best if value > 0}
    return Source("examples", "examples", weight, cues=cues)
