"""The user's word on a page, and taking it back."""

from collections.abc import Iterable

from t2s_project.clusters.corrections import find_cluster, known_clusters, near_clusters
from t2s_project.clusters.refile import follow_answers
from t2s_project.errors import InputError
from t2s_project.reports.changes import Feeds, feeds_of
from t2s_project.scoring.filing.hierarchy import ClassPath
from t2s_project.scoring.placement import UNSORTED, with_ancestors
from t2s_project.service.fields import blaming
from t2s_project.service.folder import Folder
from t2s_project.service.orders import CorrectionOrder, Seen
from t2s_project.service.pages import feed_changes, stored_page
from t2s_project.service.schemas import FeedChanges
from t2s_project.service.steering import require
from t2s_project.store.grown import has_divisions
from t2s_project.store.model import Correction
from t2s_project.store.results import Results

_UNDO_SECONDS = 30
_SUGGESTED = 5


class UnknownCluster(InputError):
    """A typed cluster does not exist, and was not to be made."""

    def __init__(self, path: ClassPath, known: set[ClassPath]) -> None:
        self.path, self.near = path, near_clusters(path, known, _SUGGESTED)
        hint = " or ".join("/".join(near) for near in self.near)
        super().__init__(
            f"There is no cluster {'/'.join(path)}.{hint and f' Did you mean {hint}?'}"
        )


def destinations(folder: Folder, crawl: str) -> list[ClassPath]:
    """Where a page can be moved: the crawl's clusters, then its taxonomy's other classes."""
    figures, _ = folder.figures(crawl)
    with folder.store() as store, folder.page_analyzer(store, crawl) as page_analyzer:
        classes = [entry.path for entry in page_analyzer.definition.knowledge.classes]
    return list(dict.fromkeys([*figures.clusters, *classes, (UNSORTED,)]))


def existing_cluster(folder: Folder, crawls: Iterable[str], typed: str) -> ClassPath:
    """One that holds pages, by its path or the end of that. Raises InputError."""
    stored = set(crawls).intersection(folder.crawl_names())
    paths = [path for crawl in stored for path in folder.figures(crawl)[0].clusters]
    known = with_ancestors(paths)
    if (path := find_cluster(typed, known)) not in known:
        raise UnknownCluster(path, known)
    return path


def require_crawl(folder: Folder, number: int, seen: Seen) -> None:
    """A verdict is on the subject that the user saw. Raises Outdated."""
    with folder.store() as store:
        require(folder, stored_page(store, number).crawl, seen)


def correct(
    folder: Folder, number: int, order: CorrectionOrder, timeout: float, *, may_create: bool = True
) -> None:
    """The page and its copies change at once. The others get `timeout` seconds to follow."""
    if order.on_topic is None and order.cluster is None:
        raise InputError("Give a verdict or a cluster.")
    with folder.store() as store:
        page, path = stored_page(store, number), None
        if order.cluster is not None:
            known = known_clusters(store, page.crawl)
            with blaming("cluster"):
                path = find_cluster(order.cluster, known)
            if not (may_create or path in known):
                raise UnknownCluster(path, known)
        before = feeds_of(store, page.crawl)
        store.correct(page.crawl, Correction(page.url, path, order.on_topic))
    follow(folder, page.crawl, (number, before), may_file=not is_provisional(folder, page.crawl))
    folder.jobs(page.crawl).wait(timeout)


def forget_correction(folder: Folder, number: int, timeout: float) -> None:
    """The page is again as it was, and so are the pages that had followed it."""
    with folder.store() as store:
        page = stored_page(store, number)
        if store.correction(page) == Correction(page.url):
            return
        before = feeds_of(store, page.crawl)
        store.forget_correction(page.crawl, page.url)
        may_file = not (
            Results(store, page.crawl).has(number) and is_provisional(folder, page.crawl)
        )
    follow(folder, page.crawl, (number, before), may_file=may_file)
    folder.jobs(page.crawl).wait(max(timeout, _UNDO_SECONDS))


def other_changes(folder: Folder, number: int) -> FeedChanges | None:
    """What else this page's correction has changed, if it is the latest and all have followed."""
    with folder.store() as store:
        page = stored_page(store, number)
        jobs = folder.jobs(page.crawl)
        corrected, before = jobs.corrected or (0, {})
        if corrected != number or jobs.is_following or jobs.followed != folder.version(page.crawl):
            return None
        copies = {copy.id for copy in store.with_copies(page)}
        return feed_changes(store, page.crawl, before, besides=copies)


def follow(
    folder: Folder, crawl: str, corrected: tuple[int, Feeds] | None = None, *, may_file: bool = True
) -> None:
    def work() -> None:
        with folder.store(crawl) as store:
            follow_answers(store, crawl, may_file=may_file)
        jobs.followed = folder.version(crawl)

    jobs = folder.jobs(crawl)
    jobs.corrected = corrected
    jobs.follow(work)


def is_provisional(folder: Folder, crawl: str) -> bool:
    """Whether it is as 0.1.0 has left it, so that a final filing would move many pages."""
    with folder.store(crawl) as store:
        return not has_divisions(store, crawl) and bool(Results(store, crawl).missing())
