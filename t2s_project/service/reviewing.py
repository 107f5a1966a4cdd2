"""A review: the pages to ask about, the answers, and what they have changed.

Its state is in the store, so any front end goes on with it, also after a restart.
"""

import time
from collections.abc import Callable, Collection
from heapq import nsmallest
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from t2s_project.clusters.corrections import MOST_EXAMPLES, Answer, answers_of, page_sketch
from t2s_project.errors import NotFound, Outdated, T2SError
from t2s_project.reports.draw import Draw, PageRelevance
from t2s_project.scoring.topic.feedback import Candidate
from t2s_project.scoring.topic.questions import most_telling, sampling_key
from t2s_project.search.snippets import snippet
from t2s_project.service.corpus import StoredCorpus, digest
from t2s_project.service.feedback import FeedDiff, Places, feed_changes, following
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import Correction, Page

if TYPE_CHECKING:
    from t2s_project.crawl.endpoint import Endpoint

Reply = Literal["yes", "no", "skip", "undo"]

AT_A_TIME = 5  # questions that are chosen together, in the light of the answers before them
RANDOM_EVERY = 5  # so often a page is drawn at random, for the estimates
_POOL_FACTOR, _LARGEST_POOL = 20, 1000  # times as many doubtful pages are sampled to choose from
_IDLE_SECONDS = 3600  # after which the next answer begins a new review
_VERDICTS = {"yes": True, "no": False, "undo": None}


class _Review(Struct):
    topic: str  # a digest
    replies: dict[int, Reply] = {}  # by page, the latest last
    former: Places = {}  # of the pages that its answers have changed
    time: float = 0.0
    earlier: list[int] = []  # the pages that were answered in the reviews before, in order


def question(corpus: StoredCorpus) -> Page | None:
    """The page to ask about. It stays until it is answered or skipped, and comes back if undone."""
    review, store = _current(corpus), corpus.store
    topic, chosen = corpus.note("questions", tuple[str, list[int]]) or ("", [])
    skipped = {number for number, reply in review.replies.items() if reply == "skip"}
    for number in (*reversed(review.replies), *(chosen if topic == review.topic else ())):
        if number not in skipped and _verdict(corpus, number) is None:
            return store.page(number)
    pages = choose(corpus, AT_A_TIME, {store.page(number).url for number in skipped})
    if pages and not store.database.is_read_only:
        corpus.save_note("questions", (review.topic, [page.id for page in pages]))
    return pages[0] if pages else None


def answer(
    corpus: StoredCorpus, number: int, reply: Reply, *, undo_last_only: bool = False
) -> Places:
    """The other pages follow at once, also while the crawl runs. Gives their former places."""
    page = _own_page(corpus, number)
    with crawl_lock(corpus.store.data, corpus.crawl, "store"):
        review = _current(corpus)
        if undo_last_only and reply == "undo":
            last = _last(corpus, review)
            if last and last[0] != number and _reply(corpus, review, number):
                raise Outdated("You have given a later answer, so nothing was undone.")
        former = Places() if reply == "skip" else _set_verdict(corpus, page, _VERDICTS[reply])
        review.replies.pop(number, None)
        _save(corpus, replace(review, replies=review.replies | {number: reply}), former)
    return former


def amend(corpus: StoredCorpus, number: int, old: bool, new: bool | None) -> None:
    """Change or withdraw any stored answer. It keeps its place among the others."""
    page = _own_page(corpus, number)
    with crawl_lock(corpus.store.data, corpus.crawl, "store"):
        if new is None and _verdict(corpus, number) not in (old, None):
            raise Outdated("You have changed that answer since, so it was not withdrawn.")
        _save(corpus, _current(corpus), _set_verdict(corpus, page, new))


def progress(corpus: StoredCorpus) -> tuple[list[Reply], FeedDiff]:
    """This review's replies that stand, and what they have changed."""
    review = _current(corpus)
    replies = filter(None, (_reply(corpus, review, number) for number in review.replies))
    return list(replies), feed_changes(corpus, review.former)


def last_reply(corpus: StoredCorpus) -> tuple[int, Reply] | None:
    """The page and the reply that an undo would take back, be it of an earlier review."""
    return _last(corpus, _current(corpus))


def stored_answers(corpus: StoredCorpus, limit: int, offset: int) -> list[tuple[Page, Answer]]:
    """Those of the reviews, the latest first; then the user's others, and then a model's."""
    answers, pages = answers_of(corpus.store, corpus.crawl), _latest_first(_current(corpus))
    asked = (page.duplicate_of or page.url for page in map(corpus.store.page, pages))
    urls = dict.fromkeys([*filter(answers.__contains__, asked), *answers])
    listed = sorted(urls, key=lambda url: answers[url].by_model)[offset : offset + limit]
    return [(corpus.page_at(url), answers[url]) for url in listed]


def choose(corpus: StoredCorpus, count: int, passed: Collection[str] = ()) -> list[Page]:
    """Doubtful pages that differ, and some at random. None is answered or `passed`."""
    store, cut_off, shown = corpus.store, corpus.cut_off, set(passed)
    draw, model = Draw(store, corpus.crawl, cut_off), corpus.scorer.model

    def sketched(pages: list[PageRelevance]) -> list[Candidate]:
        sketches = (page_sketch(store, store.analysis(page.id), model) for page in pages)
        return [Candidate(s, p.relevance, p.url) for s, p in zip(sketches, pages, strict=True)]

    answered = [page for page in draw.pages if page.url in draw.answers][:MOST_EXAMPLES]
    unseen = (page for page in draw.pages if page.url not in draw.answers and page.url not in shown)
    size = min(_POOL_FACTOR * count, _LARGEST_POOL)
    pool = nsmallest(size, unseen, lambda p: sampling_key(p.url, p.relevance, cut_off, count))
    places = most_telling(sketched(pool), sketched(answered), cut_off, count)
    telling = (pool[place] for place in places)
    start, found = len(shown | draw.answers.keys()), []
    for place in range(start + 1, start + count + 1):
        fresh = (page for page in telling if page.url not in shown)
        if page := (next(fresh, None) if place % RANDOM_EVERY else None) or draw.next_page(shown):
            shown.add(page.url)
            found.append(store.page(page.id))
    return found


def passage(corpus: StoredCorpus, page: Page) -> str:
    """The lines that have most of the topic's terms."""
    store, model, language = corpus.store, corpus.scorer.model, page.language or None
    query = model.topic.spec.query
    weights = {t: w for s in model.topic.sources() for t, w in (s.cues | s.names).items()}
    matches = page_sketch(store, store.analysis(page.id), model).matches
    found, text = {term: weights[term] for term in matches if term in weights}, store.text(page.id)
    return snippet(text, found, query, lambda word: model.analyzer.words(word, language)).text


def ask_model(
    corpus: StoredCorpus,
    endpoint: "Endpoint",
    budget: int | None,
    limit: int | None,
    warn: Callable[[str], None],
    answered: Callable[[Page, bool], None],
) -> Places:
    """Put the questions to a judge, until Ctrl-C. Gives the former places of what has changed."""
    from t2s_project.crawl.judge import Judge  # with an HTTP client, which few reviews need

    judge, former = Judge(endpoint, corpus.store, corpus.crawl, budget, warn), Places()
    if not (most := judge.questions_left()):
        warn(f"The judge has had its {judge.budget:,} questions. Raise --judge-budget for more.")
        return former
    judge.describe()
    left, has_answers = limit or most, False
    while pages := choose(corpus, min(left, judge.questions_left(), AT_A_TIME), judge.passed()):
        left, is_new = left - len(pages), False
        try:
            for page in pages:
                if (said := judge.ask(page)) is not None:
                    has_answers = is_new = True
                    answered(page, said)
        except KeyboardInterrupt:
            left = 0
        if is_new:
            with following(corpus) as changed:
                pass  # the judge has stored them
            former = changed | former
    if judge.has_failed and not has_answers:
        raise T2SError("The judge gave no answer.")
    return former


def _current(corpus: StoredCorpus) -> _Review:
    topic = digest(corpus.store.crawl(corpus.crawl).topic)
    review = corpus.note("review", _Review) or _Review(topic)
    if review.topic == topic and time.time() < review.time + _IDLE_SECONDS:
        return review
    return _Review(topic, earlier=_latest_first(review)[::-1])


def _save(corpus: StoredCorpus, review: _Review, former: Places) -> None:
    corpus.save_note("review", replace(review, former=former | review.former, time=time.time()))


def _latest_first(review: _Review) -> list[int]:
    return list(dict.fromkeys(reversed([*review.earlier, *review.replies])))


def _last(corpus: StoredCorpus, review: _Review) -> tuple[int, Reply] | None:
    return next(((n, r) for n in _latest_first(review) if (r := _reply(corpus, review, n))), None)


def _reply(corpus: StoredCorpus, review: _Review, number: int) -> Reply | None:
    """As it stands. A verdict may have been changed or withdrawn elsewhere."""
    if (verdict := _verdict(corpus, number)) is not None:
        return "yes" if verdict else "no"
    return "skip" if review.replies.get(number) == "skip" else None


def _own_page(corpus: StoredCorpus, number: int) -> Page:
    if (page := corpus.page(number)).crawl != corpus.crawl:
        raise NotFound(f"The crawl {corpus.crawl!r} has no page number {number}.")
    return page


def _set_verdict(corpus: StoredCorpus, page: Page, on_topic: bool | None) -> Places:
    """Gives the former places of the pages that have changed."""
    if on_topic is None and _verdict(corpus, page.id) is None:
        return {}
    with following(corpus) as former:
        if on_topic is None:
            corpus.store.forget_verdict(corpus.crawl, page.url)
        else:
            corpus.store.correct(corpus.crawl, Correction(page.url, None, on_topic))
    return former


def _verdict(corpus: StoredCorpus, number: int) -> bool | None:
    return corpus.store.correction(corpus.store.page(number)).on_topic
