"""Where a crawl stands, and pausing, resuming and stopping it."""

from msgspec import to_builtins

from t2s_project.errors import InputError
from t2s_project.frontier.messages import ENDINGS, WAITS, Status
from t2s_project.web.folder import Folder, NotFound
from t2s_project.web.runs import CrawlProcess
from t2s_project.web.schemas import Crawl, Failure, Queue, RunOrder, State
from t2s_project.web.starting import run_options
from t2s_project.web.watch import Live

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
        if run is None:
            raise NotFound(f"There is no crawl named {name!r}.")
        state, detail = _before_work(run)
        return Crawl(
            name=name, query=run.query, state=state, detail=detail, changing=state in AT_WORK
        )
    live, is_current = folder.watch(name).look(timeout)
    with folder.store() as store:
        began = store.options(name).get("run_started", 0)
    state, detail = _state(live, run, began)
    figures, is_counted = folder.figures(name)
    return Crawl(
        name=name,
        query=figures.query,
        state=state,
        detail=detail,
        changing=state in AT_WORK or not (is_current and is_counted),
        stored=True,
        pages=figures.counts.pages,
        on_topic=figures.counts.on_topic,
        duplicates=figures.counts.duplicates,
        queue=_queue(live),
    )


def pause(folder: Folder, name: str) -> None:
    with folder.store(name):
        folder.watch(name).steer("paused")


def stop(folder: Folder, name: str) -> None:
    """End the work of all workers, wherever they were started."""
    run = folder.runs.get(name)
    if run and one_crawl(folder, name, 0).state == "starting":
        return run.interrupt()  # on its way in, it would undo a stop
    with folder.store(name):
        folder.watch(name).steer("stopped")
    return None


def resume(folder: Folder, name: str, order: RunOrder) -> None:
    """Let waiting workers go on; if there are none, start a run with the order's options."""
    options = run_options(order, folder.settings)
    with folder.store(name) as store:
        query = store.crawl(name).query
    if options and one_crawl(folder, name, 5).state in AT_WORK:
        raise InputError("Stop the crawl before you change its options.")
    if not (folder.watch(name).steer("running").workers or folder.runs.is_alive(name)):
        folder.runs.start(name, query, options)


def _before_work(run: CrawlProcess) -> tuple[State, str]:
    if run.is_alive:
        return ("stopping", "It had not begun to fetch.") if run.interrupted else _STARTING
    return ("failed", run.failure()) if run.failure() else ("stopped", "It had not begun to fetch.")


def _state(live: Live, run: CrawlProcess | None, began: float) -> tuple[State, str]:
    status = live.status
    if run and began < run.started and (run.is_alive or run.failure()):
        return _before_work(run)
    if run and run.failure() and began <= run.log_written():
        return "failed", run.failure()
    is_alive = bool(run and run.is_alive)
    if status is None:
        return _STARTING if is_alive else ("unknown", live.problem or "Asking its Redis…")
    return _working(status, is_alive) if status.workers or is_alive else _idle(status)


def _working(status: Status, is_ours: bool) -> tuple[State, str]:
    if status.condition == "paused":
        return "paused", "Its workers are waiting."
    if status.condition == "stopped":
        return "stopping", "Its workers are finishing their requests."
    if status.condition in ENDINGS:
        rest = "" if is_ours else ", or a scheduled refresh is awaited"
        return "finishing", f"{_sentence(ENDINGS[status.condition])} Pages are being filed{rest}."
    return "running", _sentence(WAITS[status.condition])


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
