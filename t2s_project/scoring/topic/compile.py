"""From what the user said to the terms that pages are scored by."""

from collections.abc import Sequence

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.concept_space import ConceptSpace
from t2s_project.knowledge.model import Knowledge
from t2s_project.page.document import Document
from t2s_project.scoring.spec import TopicSpec
from t2s_project.scoring.topic.examples import examples_source, train_examples
from t2s_project.scoring.topic.meaning import Meaning, with_trust
from t2s_project.scoring.topic.model import Examples, Part, Source, Topic
from t2s_project.scoring.topic.sketch import Sketcher, unpack_vector
from t2s_project.scoring.topic.widener import CONTEXT, Widener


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
        context.append(examples_source(examples, CONTEXT))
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
