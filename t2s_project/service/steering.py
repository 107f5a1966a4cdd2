"""Where a server's crawls stand, and pausing, stopping and deleting them."""

from msgspec import to_builtins

from t2s_project.errors import InputError, NotFound, Outdated
from t2s_project.frontier.messages import ENDINGS, WAITS, Status, Steering
from t2s_project.service.background import PATIENT
from t2s_project.service.corpus import digest
from t2s_project.service.crawls import RUNNING, Report
from t2s_project.service.folder import DataFolder
from t2s_project.service.orders import CrawlOrder, Seen
from t2s_project.service.runs import CrawlProcess, LastWords
from t2s_project.service.schemas import Crawl, Failure, Queue, State
from t2s_project.terminal import plain

AT_WORK = ("starting", "running", "paused", "stopping", "finishing")

_STARTING: tuple[State, str] = "starting", "Loading the topic and opening the queue."
_STOPPED: tuple[State, str] = "stopped", "It can be resumed where it left off."
_SHOWN_ERRORS = 8


def crawl_names(folder: DataFolder) -> list[str]:
    """Also of those that are only starting, or have failed before they were stored."""
    return sorted({*folder.crawls.stored(), *folder.runs.names()})


def all_crawls(folder: DataFolder, timeout: float) -> list[Crawl]:
    """`timeout` is for all their Redises, which are asked side by side."""
    for name in folder.crawls.stored():
        with folder.corpus(name) as corpus:
            folder.report(corpus, 0)
    names = crawl_names(folder)
    return [one_crawl(folder, name, timeout / len(names)) for name in names]


def one_crawl(folder: DataFolder, name: str, timeout: float = PATIENT) -> Crawl:
    """The crawl's state and counts. Its Redis gets `timeout` seconds to answer."""
    run, was_alive = folder.runs.get(name), folder.runs.is_alive(name)  # before Redis is asked
    failure = folder.runs.failure(name)
    if name not in folder.crawls.stored():
        if name not in folder.runs.names():
            raise NotFound(f"There is no crawl named {name!r}.")
        (state, detail), asked = _before_work(run, failure), run or saved_order(folder, name)
        query = asked.query if asked else ""
        return Crawl(
            name=name,
            version=digest(query, failure.text, run and run.started),
            query=query,
            state=state,
            detail=detail,
            changing=state in AT_WORK,
        )
    with folder.corpus(name) as corpus:
        report, is_current = folder.report(corpus, timeout)
        began, queue, counts = corpus.options.get("run_started", 0), _queue(report), corpus.counts()
        if failure.text and began <= failure.time:
            state, detail = "failed", failure.text
        elif run and was_alive and began < run.started and not (queue and queue.workers):
            state, detail = _before_work(run, failure)
        else:
            state, detail = _state(report, was_alive)
        return Crawl(
            name=name,
            id=corpus.id,
            version=corpus.version(),
            query=corpus.query,
            state=state,
            detail=detail,
            changing=state in AT_WORK or was_alive or not is_current,
            stored=True,
            pages=counts.pages,
            on_topic=counts.on_topic,
            duplicates=counts.duplicates,
            wanted=counts.wanted,
            queue=queue,
        )


def saved_order(folder: DataFolder, crawl: str) -> CrawlOrder | None:
    """None for a crawl that was started elsewhere."""
    try:
        return CrawlOrder.model_validate_json(folder.runs.file(crawl, ".order.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def require(folder: DataFolder, name: str, seen: Seen) -> None:
    """Raises Outdated unless the crawl is still as it was seen."""
    if seen.if_version and seen.if_version != one_crawl(folder, name, 0).version:
        raise Outdated("The crawl has changed since you saw it, so nothing was done.")
    own_id = query = ""
    if (seen.if_id or seen.if_query) and name in folder.crawls.stored():
        with folder.corpus(name) as corpus:
            own_id, query = corpus.id, corpus.query
    if seen.if_id not in ("", own_id):
        raise Outdated(f"The crawl {name!r} that you saw has been deleted, so nothing was done.")
    if seen.if_query and plain(seen.if_query).split() != plain(query).split():
        raise Outdated(f"The crawl's subject is now “{query}”, so nothing was done.")


def is_at_work(folder: DataFolder, name: str, timeout: float = PATIENT) -> bool:
    return one_crawl(folder, name, timeout).state in AT_WORK


def steer(folder: DataFolder, name: str, state: Steering) -> Status:
    """As the commands do it. The next view shows the result."""
    with folder.corpus(name) as corpus:
        folder.require_redis(name)
        status = folder.crawls.steer(name, state, folder.runs.is_alive(name))
        folder.steerings[name] += 1
        folder.report(corpus, PATIENT)
    return status


def stop(folder: DataFolder, name: str) -> None:
    """End the work of all workers, wherever they were started."""
    run, crawl = folder.runs.get(name), one_crawl(folder, name)
    if run and crawl.state == "starting":
        run.interrupt()  # on its way in, it would undo a stop
    elif crawl.stored:
        steer(folder, name, "stopped")


def delete(folder: DataFolder, name: str, seen: Seen) -> None:
    with folder.runs.lock:
        if is_at_work(folder, name):
            raise InputError(RUNNING)
        require(folder, name, seen)
        folder.crawls.delete(name)
        folder.rejudgings.pop(name, None)


def _before_work(run: CrawlProcess | None, failure: LastWords) -> tuple[State, str]:
    if failure.text:
        return "failed", failure.text
    if run and run.is_alive:
        return ("stopping", "It had not begun to fetch.") if run.interrupted else _STARTING
    return "stopped", "It had not begun to fetch."


def _state(report: Report | str | None, is_alive: bool) -> tuple[State, str]:
    if not isinstance(report, Report):
        return _STARTING if is_alive else ("unknown", report or "Asking its Redis…")
    if report.status.workers or is_alive:
        return _working(report.status, is_alive)
    return ("failed", report.failure) if report.failure else _idle(report.status)


def _working(status: Status, is_ours: bool) -> tuple[State, str]:
    if status.condition == "paused":
        return "paused", "Its workers are waiting."
    if status.condition == "stopped":
        return "stopping", "Its workers are finishing their requests."
    if status.condition in ENDINGS:
        rest = "" if is_ours else ", or a scheduled refresh is awaited"
        return "finishing", f"{_sentence(ENDINGS[status.condition])} Pages are being filed{rest}."
    return "running", _sentence(WAITS[status.condition].partition(" (")[0])  # less a hint at a flag


def _idle(status: Status) -> tuple[State, str]:
    if status.condition in ("stopped", "paused"):
        return _STOPPED
    if status.condition in ENDINGS:
        return "finished", _sentence(ENDINGS[status.condition])
    return "interrupted", "It is unfinished, and no worker is running."


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _queue(report: Report | str | None) -> Queue | None:
    if not isinstance(report, Report):
        return None
    errors = [Failure(reason=why, urls=count, example=url) for why, count, url in report.errors]
    return Queue(
        **to_builtins(report.status), engines=report.engines, errors=errors[:_SHOWN_ERRORS]
    )
