"""A review: the next question, an answer to it, and what the answers have done to the feeds."""

from msgspec import msgpack, to_builtins

from t2s_project.review.draw import Draw, Estimate
from t2s_project.scoring.topic.model import Topic
from t2s_project.service import correcting
from t2s_project.service.folder import Folder, NotFound, Outdated
from t2s_project.service.orders import AnswerOrder
from t2s_project.service.pages import feed_changes, page_records, stored_page
from t2s_project.service.schemas import FeedChanges, Question, Review
from t2s_project.store.model import Correction
from t2s_project.store.store import Store


def review(folder: Folder, crawl: str, timeout: float) -> Review:
    """The effects get `timeout` seconds to be counted."""
    with folder.store(crawl) as store:
        sitting, asked, history = folder.reviews.within(
            crawl, lambda own: (own, own.question(), own.history())
        )
        question = None
        last = page_records(store, crawl, map(store.page, list(history)[-1:]))
        if asked:
            (record,) = page_records(store, crawl, [store.page(asked[0].id)])
            question = Question(**record.model_dump(), passage=asked[1])

    def effects(store: Store, crawl: str) -> tuple[FeedChanges, Estimate | None]:
        cut_off = msgpack.decode(sitting.topic, type=Topic).spec.cut_off
        changes = feed_changes(store, crawl, sitting.feeds, sitting.newest)
        return changes, Draw(store, crawl, cut_off).estimate()

    is_following = folder.jobs(crawl).is_following
    found, is_current = folder.cached(
        folder.reviews.effects, effects, crawl, sitting.began, timeout
    )
    changes, estimate = found or (None, None)
    skipped = list(history.values()).count("skip")
    return Review(
        question=question,
        last=last[0] if last else None,
        last_answer=history[last[0].id] if last else "",
        answers=len(history) - skipped,
        skipped=skipped,
        changes=changes,
        estimate=to_builtins(estimate),
        changing=is_following or not is_current,
    )


def answer(
    folder: Folder, crawl: str, number: int, order: AnswerOrder, *, undo_last_only: bool = False
) -> None:
    """The other pages follow in the background, also while the crawl runs."""
    with folder.reviews.answering, folder.store(crawl) as store:
        if (page := stored_page(store, number)).crawl != crawl:
            raise NotFound(f"The crawl {crawl!r} has no page number {number}.")
        if undo_last_only and order.answer == "undo":
            answered = folder.reviews.within(crawl, lambda sitting: list(sitting.history()))
            if number in answered[:-1]:
                raise Outdated("You have given a later answer, so nothing was undone.")
        folder.reviews.within(crawl, lambda sitting: sitting.record(number, order.answer))
        if order.answer in ("yes", "no"):
            store.correct(crawl, Correction(page.url, None, order.answer == "yes"))
        elif order.answer == "undo" and store.correction(page).on_topic is not None:
            store.forget_verdict(crawl, page.url)
        else:
            return
    correcting.follow(folder, crawl)
