"""The numbers of the ranking, and how far each part counts for each form of query."""

from typing import NamedTuple

from t2s_project.search.question import SearchQuery


class RankingParameters(NamedTuple):
    """Most are the weights of the parts of a score."""

    in_class: float = 0.2
    t2s: float = 0.7
    unnamed_class: float = 0.2  # the trust in a class whose path holds none of the query's words
    agreement: float = 0.7  # a class is fully trusted if its pages score this share of the best
    feedback: float = 1.5
    feedback_focus: float = 3.0  # pages weigh by this power of their score
    cluster: float = 0.45
    cluster_prior: int = 3  # pages with no score, added so that a tiny cluster cannot win by luck
    close_match: float = 2.6  # what the best text match adds, for a query of one or two words
    most_close_match: float = 3.0  # times that, for a longer one
    close_match_focus: int = 16
    title: float = 2.0
    identifier: float = 4.0
    meaning: float = 1.2
    neighbours: float = 1.7
    broad: float = 0.5  # a broad query's answers differ more, so their likeness loses this
    near: float = 0.3  # the cosine from which a page without the query's words is a hit
    read_pages: int = 2000  # the most relevant ones, for such hits
    soft_error: float = 0.25

    kind_in_title: float = 0.4
    kind_in_lead: float = 0.3
    cue: float = 0.3  # a word of the subject's field, against one that names a kind
    # Weights are rounded to a half or a whole, since a set of terms is far quicker than each alone.
    weak: float = 0.2
    strong: float = 0.6
    subject_words: int = 8  # a longer query describes something, rather than naming a subject

    feedback_pages: int = 25
    feedback_terms: int = 30
    terms_per_page: int = 120
    feedback_candidates: int = 400
    commonest: float = 0.15  # a term in more of the pages tells little, and is slow to match

    reranked: int = 100  # the best so far are reordered; comparing all pages measures no better
    best: int = 10  # so many stand for the answer
    best_focus: int = 2  # by this power of their score
    common: float = 0.85  # the share of their mean vector that is taken from the pages
    by_terms: float = 0.7  # in two pages' likeness, beside that of their vectors
    prior: float = 0.27  # the weight of a neighbour with no score, so that a far one counts little

    need_vectors: int = 30  # the model counts once half of so many best pages have one
    compared: int = 2000  # the best so far, whose vectors are read
    nearest: int = 20  # so many pages may be hits by the model alone
    near_beside_words: float = 0.4
    sizes: tuple[int, int] = (200, 20_000)  # of compressed texts, between which length counts
    passages: int = 10  # of the best pages, which the model reads at each search
    passage_focus: int = 4
    terse_closeness: tuple[float, float] = (0.3, 0.15)  # without and with the model
    general_idf: tuple[float, float] = (0.5, 0.3)  # without and with the model
    longest_question: int = 5  # in words of substance
    shortest_description: int = 7


P = RankingParameters()


class Mix(NamedTuple):
    """The first six multiply parts that need no model. The others are weights."""

    kinds: float = 1.0
    classes: float = 1.0  # T2S and cluster
    feedback: float = 1.0
    closeness: float = 1.0
    meaning: float = 1.0
    neighbours: float = 1.0
    length: float = 0.0
    model: float = 0.0
    like_best: float = 0.0
    smoothing: float = 0.0
    passage: float = 0.0
    series: float = 0.0  # the share of its score that one of many numbered notes loses
    guide: float = 0.5  # closeness, in choosing the best pages for meaning and neighbours


# For keywords, a question and a description.
_BY_WORDS = (
    Mix(),
    Mix(0.3, 0.3, 0.3, 0.05, 0.5, 0.3, length=0.2, passage=1.0, series=0.2),
    Mix(closeness=0.0),
)
_WITH_MODEL = (
    Mix(model=1.5, smoothing=1.0),
    Mix(0, 0, 0, 0, 0, 0, length=0.22, model=6.0, passage=1.7, series=0.2, guide=1.5),
    Mix(0.6, 0.6, 0.3, 0, 0, 0.7, length=0.15, model=1.5, like_best=1.2, smoothing=0.8, guide=1.5),
)


def mix_for(question: SearchQuery, has_model: bool) -> Mix:
    """A question asks for one page, in other words than the page's own.

    A description is met by many pages, which are like each other. One shades into the other.
    """
    keywords, short, long = _WITH_MODEL if has_model else _BY_WORDS
    if not question.is_sentence:
        return keywords
    if question.is_terse:  # it may be a few words that are remembered of a page
        return short._replace(closeness=P.terse_closeness[has_model])
    share = _length(question)
    return Mix(*((1 - share) * a + share * b for a, b in zip(short, long, strict=True)))


def idf_share(question: SearchQuery, has_model: bool) -> float:
    """How far a word's rarity in its language stands in for that among the pages."""
    return P.general_idf[has_model] * question.is_sentence * (1 - _length(question))


def _length(question: SearchQuery) -> float:
    """0 for a question, 1 for a description."""
    beyond = len(question.wordings[0].words) - P.longest_question
    return min(max(beyond / (P.shortest_description - P.longest_question), 0), 1)
