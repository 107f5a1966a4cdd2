"""Verdicts in words: why a page was kept or dropped, and why a crawl kept next to nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest

from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.topic.match import strengths
from t2s_project.scoring.topic.relevance import Evidence, RelevanceModel
from t2s_project.scoring.topic.sites import site_name
from t2s_project.scoring.topic.sketch import Sketch, unpack_vector

SPOKEN_OF = 0.5  # the strength of a part that a page speaks of
NEAR_COSINE, FAR_COSINE = 0.3, 0.15  # cosines between a page's meaning and the query's
NOTABLE, NOTABLE_ODDS = 0.15, 0.6  # a change in relevance, and the same in log-odds


def reasons(model: RelevanceModel, page: Sketch, relevance: float, url: str = "") -> str:
    """What led to the stored relevance, as clauses."""
    evidence = model.evidence(page)
    if evidence.allowance < 0.5:
        if model.meaning.allowance(unpack_vector(page.meaning)) < 0.5:
            return "it uses the query's word in a sense that is ruled out"
        return f"it is about what the query excludes ({_used(model, page, model.matcher.excluded)})"
    return "; ".join(_clauses(model, page, evidence, relevance, url))


def _clauses(
    model: RelevanceModel, page: Sketch, evidence: Evidence, relevance: float, url: str
) -> Iterator[str]:
    parts = model.matcher.alternatives[evidence.alternative]
    held = dict(zip((part.part.text for part in parts), strengths(page, parts), strict=True))
    spoken_of = (part for part in parts if held[part.part.text] >= SPOKEN_OF)
    terms = {term: weight for part in spoken_of for term, weight in part.terms.items()}
    missing = [text for text, strength in held.items() if strength < SPOKEN_OF]
    # "SQL" is also a term of "databases".
    named = {word for text in missing for word in model.analyzer.words(text)}
    if used := _used(model, page, {term: terms[term] for term in terms if term not in named}):
        yield f"it speaks of {used}"
    if missing:
        yield f"it says little or nothing of {_listed(map(repr, missing))}"
    if evidence.limit < 0.5:
        subjects = [f"it must be about {p.part.text!r}" for p in parts if p.part.role == "subject"]
        yield from subjects or ["a name or a quoted phrase must be there"]
        return
    meaning = evidence.features["meaning"]
    nearness = (
        "close to"
        if meaning >= NEAR_COSINE
        else "far from"
        if meaning < FAR_COSINE
        else "not far from"
    )
    yield f"its meaning is {nearness} the query's"
    if abs(sigmoid(evidence.odds) - sigmoid(evidence.odds - evidence.shown)) > NOTABLE:
        yield f"it is like pages that you {'want' if evidence.shown > 0 else 'do not want'}"
    if (section := model.section_odds(page, evidence, url)) >= NOTABLE_ODDS:
        label = model.sections.naming(page, url)[1]
        yield f"its site {'is called' if label == page.labels.site else 'files it under'} {label!r}"
    if (site := model.site_odds(page, url)) >= NOTABLE_ODDS / 2:
        yield "its site is about the topic, and it is like that site's front page"
    elif (own := model.state.sites.get(site_name(url))) and own.lift >= NOTABLE_ODDS:
        yield "its site is about the topic, but it is unlike that site's front page"
    plain = sigmoid(evidence.odds + section + site) * evidence.limit
    if abs(said := model.state.feedback.apply(0.5, page, "") - 0.5) > NOTABLE:
        yield f"the answers about other pages count {'for' if said > 0 else 'against'} it"
    elif abs(shift := relevance - plain) > NOTABLE:
        way = "for" if shift > 0 else "against"
        yield f"the crawl's pages that are like it or near it count {way} it"


def failure(model: RelevanceModel, pages: Sequence[Sketch]) -> str:
    """The part of the topic that these rejected pages, a crawl's best, fall short of."""
    language = Counter(page.language for page in pages).most_common(1)[0][0]
    evidence = [model.evidence(page) for page in pages]
    if barred := sum(e.allowance < 0.5 <= sigmoid(e.odds) * e.ceiling for e in evidence):
        return f"What the query excludes or rules out took away {barred} of the best {len(pages)}."
    if language != model.topic.spec.language:
        return (
            f"The pages are in {language}, and the query was read as {model.topic.spec.language}. "
            "Ask in their language, or set --language."
        )
    counts: Counter[str] = Counter()
    for parts in model.matcher.alternatives:
        held = [[strength >= SPOKEN_OF for strength in strengths(page, parts)] for page in pages]
        counts |= Counter({p.part.text: sum(row[n] for row in held) for n, p in enumerate(parts)})
    texts = list(dict.fromkeys(part.text for part in model.topic.parts()))
    tally = _listed(f"{counts[text]} of {text!r}" for text in texts)
    if scarce := [repr(text) for text in texts if counts[text] <= len(pages) // 50]:
        others = f" Of the best {len(pages)} pages, {tally.replace(' of ', ' speak of ', 1)}."
        return f"Hardly any page speaks of {_listed(scarce)}.{others * (len(scarce) < len(texts))}"
    return f"Pages mention the query's parts ({tally}), but few are about the whole."


def _used(model: RelevanceModel, page: Sketch, terms: dict[str, float]) -> str:
    found = {term: terms[term] * count for term, count in page.matches.items() if term in terms}
    best = nlargest(3, found, key=found.__getitem__)
    return _listed(model.analyzer.surface(term, page.language) for term in best)


def _listed(texts: Iterable[str]) -> str:
    *first, last = [*texts] or [""]
    return f"{', '.join(first)} and {last}" if first else last
