"""Where a crawl stands, and pausing, resuming and stopping it."""

from msgspec import to_builtins

from t2s_project.errors import InputError
from t2s_project.frontier.messages import ENDINGS, WAITS, Status
from t2s_project.service.folder import PATIENT, Folder, NotFound, Outdated, crawl_id, digest
from t2s_project.service.orders import RunOrder, Seen
from t2s_project.service.run_options import run_options, saved_order
from t2s_project.service.runs import CrawlProcess, LastWords
from t2s_project.service.schemas import Crawl, Failure, Queue, State
from t2s_project.service.watch import Live
from t2s_project.terminal import plain

AT_WORK = ("starting", "running", "paused", "stopping", "finishing")

_STARTING: tuple[State, str] = "starting", "Loading the topic and opening the queue."
_STOPPED: tuple[State, str] = "stopped", "It can be resumed where it left off."


def all_crawls(folder: Folder, timeout: float) -> list[Crawl]:
    """Every crawl, also those that are only starting. `timeout` is for all their Redises."""
    stored = folder.crawl_names()
    for name in stored:
        folder.watch(name).look(0)
    names = sorted({*stored, *folder.runs.names()})
    return [one_crawl(folder, name, timeout / len(names)) for name in names]


def one_crawl(folder: Folder, name: str, timeout: float) -> Crawl:
    """The crawl's state and counts. Its Redis gets `timeout` seconds to answer."""
    run = folder.runs.get(name)
    if name not in folder.crawl_names():
        if name not in folder.runs.names():
            raise NotFound(f"There is no crawl named {name!r}.")
        state, detail = _before_work(run, failure := folder.runs.failure(name))
        asked = run or saved_order(folder.runs, name)
        query = asked.query if asked else ""
        return Crawl(
            name=name,
            version=digest(query, failure.text, run and run.started),
            query=query,
            state=state,
            detail=detail,
            changing=state in AT_WORK,
        )
    was_alive = folder.runs.is_alive(name)  # read first: Redis's figures must be newer than its end
    failure, (live, is_current) = folder.runs.failure(name), folder.watch(name).look(timeout)
    with folder.store() as store:
        began, own_id = store.options(name).get("run_started", 0), crawl_id(store, name)
    if failure.text and began <= failure.time:
        state, detail = "failed", failure.text
    elif run and was_alive and began < run.started and not (live.status and live.status.workers):
        state, detail = _before_work(run, failure)
    else:
        state, detail = _state(live, was_alive)
    version, (figures, is_counted) = folder.version(name), folder.figures(name)
    return Crawl(
        name=name,
        id=own_id,
        version=version,
        query=figures.query,
        state=state,
        detail=detail,
        changing=state in AT_WORK or was_alive or not (is_current and is_counted),
        stored=True,
        pages=figures.counts.pages,
        on_topic=figures.counts.on_topic,
        duplicates=figures.counts.duplicates,
        wanted=figures.counts.wanted,
        queue=_queue(live),
    )


def require(folder: Folder, name: str, seen: Seen) -> None:
    """Raises Outdated unless the crawl is still as it was seen."""
    if seen.if_version and seen.if_version != one_crawl(folder, name, 0).version:
        raise Outdated("The crawl has changed since you saw it, so nothing was done.")
    if not (seen.if_id or seen.if_query):
        return
    own_id = query = ""
    if name in folder.crawl_names():
        with folder.store() as store:
            own_id, query = crawl_id(store, name), store.crawl(name).query
    if seen.if_id not in ("", own_id):
        raise Outdated(f"The crawl {name!r} that you saw has been deleted, so nothing was done.")
    if seen.if_query and plain(seen.if_query).split() != plain(query).split():
        raise Outdated(f"The crawl's subject is now “{query}”, so nothing was done.")


def is_at_work(folder: Folder, name: str, timeout: float = PATIENT) -> bool:
    return one_crawl(folder, name, timeout).state in AT_WORK


def pause(folder: Folder, name: str) -> None:
    """A crawl that has ended meanwhile stays as it is."""
    is_ours = folder.runs.is_alive(name)
    with folder.store(name):
        folder.watch(name).steer(
            "paused", lambda now: bool(now.workers or is_ours) and now.condition not in ENDINGS
        )


def stop(folder: Folder, name: str) -> None:
    """End the work of all workers, wherever they were started."""
    run, is_ours = folder.runs.get(name), folder.runs.is_alive(name)
    crawl = one_crawl(folder, name, 0)
    if run and crawl.state == "starting":
        run.interrupt()  # on its way in, it would undo a stop
    elif crawl.stored:
        # After its end, another's worker may be waiting for a scheduled refresh.
        folder.watch(name).steer(
            "stopped", lambda now: now.condition not in ENDINGS or bool(now.workers and not is_ours)
        )


def resume(folder: Folder, name: str, order: RunOrder) -> None:
    """Let waiting workers go on; if there are none, start a run with the order's options."""
    given = run_options(order, folder.settings)
    with folder.store(name) as store:
        info = store.crawl(name)
    options = {"workers": info.options.get("workers")} | given
    with folder.runs.lock:
        if folder.jobs(name).is_rejudging:
            raise InputError("The crawl's pages are being judged again. Go on after that.")
        is_repeat = folder.runs.is_doing(name, options)
        if given and not is_repeat and is_at_work(folder, name):
            raise InputError("Stop the crawl before you change its options.")
        if not (folder.watch(name).steer("running").workers or folder.runs.is_alive(name)):
            folder.runs.start(name, info.query, options)


def _before_work(run: CrawlProcess | None, failure: LastWords) -> tuple[State, str]:
    if failure.text:
        return "failed", failure.text
    if run and run.is_alive:
        return ("stopping", "It had not begun to fetch.") if run.interrupted else _STARTING
    return "stopped", "It had not begun to fetch."


def _state(live: Live, is_alive: bool) -> tuple[State, str]:
    if (status := live.status) is None:
        return _STARTING if is_alive else ("unknown", live.problem or "Asking its Redis…")
    if status.workers or is_alive:
        return _working(status, is_alive)
    return ("failed", live.failure) if live.failure else _idle(status)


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


def _queue(live: Live) -> Queue | None:
    if live.status is None:
        return None
    errors = [Failure(reason=why, urls=count, example=url) for why, count, url in live.errors]
    return Queue(**to_builtins(live.status), engines=live.engines, errors=errors)
