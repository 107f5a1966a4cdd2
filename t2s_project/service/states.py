"""A crawl's state in words, from what its Redis and the server's own process for it show."""

from msgspec import to_builtins

from t2s_project.frontier.messages import ENDINGS, Status
from t2s_project.service.crawls import Outage, Report
from t2s_project.service.runs import LatestRun
from t2s_project.service.schemas import Failure, Queue, State
from t2s_project.terminal import some

AT_WORK = ("starting", "running", "paused", "stopping", "finishing", "waiting")

_STARTING: tuple[State, str] = "starting", "Loading the topic and opening the queue."
_RESUMABLE: tuple[State, str] = "stopped", "It can be resumed where it left off."
_SHOWN_ERRORS = 8

Answer = Report | Outage | str | None  # a text is another fault, and None is no answer yet


def state_of(run: LatestRun, answer: Answer, began: float, ended: float = 0) -> tuple[State, str]:
    """`began` is when the last run that the store knows of did, and `ended` the last whole one."""
    report = answer if isinstance(answer, Report) else None
    has_workers, is_ours = bool(report and report.status.workers), run.is_alive
    if run.failure and began <= run.ended:
        # The same words from Redis still know which options they name.
        return "failed", report.failure if report and report.failure == run.failure else run.failure
    if is_ours and run.is_interrupted:
        return "stopping", "Its process is ending."
    is_starting = is_ours and began < run.started and not has_workers
    if isinstance(answer, Outage) and (is_ours or answer.had_workers):
        wait = f"{answer.wait / 60:.0f} min" if answer.wait >= 120 else f"{answer.wait:g} s"
        waiting = f"Waiting up to {wait} for its Redis. {answer.why}"
        return "starting" if is_starting else "running", waiting
    if is_starting:
        return _STARTING
    if run.ended and not (began or has_workers or is_ours or (report and report.status.spent)):
        return "stopped" if run.is_stopped else "interrupted", "It had not begun to fetch."
    if report is None:
        why = answer.why if isinstance(answer, Outage) else str(answer or "Asking its Redis…")
        return _STARTING if is_ours else ("unknown", why)
    if has_workers or is_ours:
        return _at_work(report, is_ours, is_filed=ended > began)
    return _at_rest(report, run.is_stopped and began <= run.ended)


def _at_work(report: Report, is_ours: bool, is_filed: bool) -> tuple[State, str]:
    condition = report.status.condition
    if condition == "paused":
        return "paused", "Its workers are waiting."
    if condition == "stopped":
        return "stopping", "Its workers are finishing their requests."
    if report.status.run_failure and not is_ours:
        return (
            "waiting",
            f"Its last run failed, and the next is awaited. {report.status.run_failure}",
        )
    if condition in ENDINGS and is_filed and not is_ours:
        return "waiting", f"{_ending(report.status)} Its workers wait for the next run."
    if condition in ENDINGS:
        return "finishing", f"{_ending(report.status)} Pages are being filed."
    words = report.status.activity
    return "running", _sentence(words.partition(" (")[0] if condition == "patience" else words)


def _at_rest(report: Report, is_stopped: bool) -> tuple[State, str]:
    condition = report.status.condition
    if report.failure:
        return "failed", report.failure
    if condition in ("stopped", "paused"):
        return _RESUMABLE
    if condition in ENDINGS:
        return "finished", _ending(report.status)
    if is_stopped:
        return _RESUMABLE
    return "interrupted", "It is unfinished, and no worker is running."


def _ending(status: Status) -> str:
    words = ENDINGS[status.condition]
    if status.condition == "read" and status.reading and status.reading.stalled:
        words += f", but for {some(status.reading.stalled, 'file')} that could not be"
    return _sentence(words)


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def queue_of(answer: Answer) -> Queue | None:
    if not isinstance(answer, Report):
        return None
    commonest = answer.errors[:_SHOWN_ERRORS]
    errors = [Failure(reason=why, urls=count, example=url) for why, count, url in commonest]
    status = to_builtins(answer.status)
    return Queue(**status, engines=answer.engines, errors=errors, dead_seeds=answer.dead_seeds)
