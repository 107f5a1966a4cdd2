"""How a run ended, for the user."""

import shlex
from collections import Counter
from itertools import islice
from pathlib import Path

from msgspec import Struct

from t2s_project.clusters.tree import cluster_tree
from t2s_project.config.options import DEFAULT_DATA
from t2s_project.crawl.fetch.scope import PRIVATE
from t2s_project.crawl.seeding import describe, read_asked
from t2s_project.crawl.worker import INTERRUPTED
from t2s_project.errors import Advice
from t2s_project.export.feeds import ExportSummary
from t2s_project.frontier.archives import Archives
from t2s_project.frontier.frontier import Frontier
from t2s_project.frontier.messages import ENDINGS, Reading, Status
from t2s_project.reports.kinds import kind_lines, shell_lines
from t2s_project.reports.verdicts import why_so_few
from t2s_project.store.model import Changes, Counts, Moved
from t2s_project.store.quarantine import Settled
from t2s_project.store.store import Store
from t2s_project.terminal import size_of, some, with_reasons

NEXT_TO_NOTHING = 0.02  # of a crawl's pages
_RENDER = " To run those, crawl with --render auto; add --refresh for the pages already stored."
_ADVICE = {
    "budget": "To go on, run it again with a higher --max-pages, or with --unlimited.",
    "target": "To go on, run it again with a higher --target.",
    "dry": "To go on all the same, run it again with --keep-going.",
    "unreachable": "`t2s status` names them. Run it again later to go on.",
    "read": "To go on, on the web, run it again with --live in the place of --archive.",
    "stopped": "Run it again to resume.",
    INTERRUPTED: "Run it again to resume.",
}


class Summary(Struct, kw_only=True):
    """A run's result. The fields from `data` on are known at the crawl's home only."""

    crawl: str
    ending: str  # a key of ENDINGS, or INTERRUPTED
    status: Status
    failure: str = ""  # it got no page, or gave up with work left
    skipped: int = 0  # links that act; they are among the failed URLs
    renders: bool = False
    home: str = ""  # where that is, for a node elsewhere
    data: str | None = None
    counts: Counts | None = None
    changes: Changes | None = None  # of a refresh
    settled: Settled | None = None
    moved: Moved | None = None
    tree: str = ""
    dead_seeds: dict[str, str] = {}  # the reason, by URL
    shortfall: list[str] = []  # why next to nothing was kept
    out: str | None = None
    export: ExportSummary | None = None
    feeds: list[str] = []  # a line for each of Scrapy's that has %(cluster)s

    def read_store(self, store: Store, since: float | None) -> None:
        """Fill in what the home store knows."""
        self.data = str(store.data)
        self.counts = store.counts(self.crawl)
        self.changes = store.changes(self.crawl, since) if since else None
        self.tree = cluster_tree(store, self.crawl)
        if kept_next_to_nothing(self.counts):
            self.shortfall = list(why_so_few(store, self.crawl))

    def lines(self) -> list[str]:
        why = ENDINGS.get(self.ending, "it was interrupted")
        status, counts = self.status, self.counts
        lines = [self.tree, ""] if self.tree else []
        is_futile = self.ending in ("budget", "dry") and kept_next_to_nothing(counts or status)
        advice = "" if is_futile else _ADVICE.get(self.ending, "")
        lines.append(f"The crawl {self.crawl!r} ended: {why}. {advice}".strip())
        stored = f"{some(status.pages, 'page')} read, {status.on_topic:,} on topic"
        if counts:
            stored = f"{some(counts.pages, 'page')} stored, {counts.on_topic:,} on topic"
            stored += f", {some(counts.duplicates, 'duplicate')}" if counts.duplicates else ""
        others = status.failed - self.skipped
        failed = f", {some(others, 'URL')} failed or barred" if others > 0 else ""
        if reading := status.reading:
            lines += [f"{some(reading.read, 'page')} in {amount_read(reading)}: {stored}."]
            lines += passed_lines(reading)
        else:
            lines.append(f"{some(status.spent, 'page request')}: {stored}{failed}.")
        if counts:
            lines += [] if self.export else kind_lines(counts)  # an export says it itself
            lines += shell_lines(counts, "" if self.renders or reading else _RENDER)
        if self.skipped:
            lines.append(
                f"Skipped {some(self.skipped, 'link')} that would act under your login. "
                "`t2s status --failed` lists them."
            )
        if self.dead_seeds and not self.failure:
            lines.append(f"Seeds that gave nothing: {with_reasons(self.dead_seeds)}.")
        lines += unstored_lines(status)
        if self.changes:
            lines.append("This refresh: {:,} new, {:,} changed, {:,} gone.".format(*self.changes))
        lines += moved_lines(self.moved or Moved())
        lines += doubt_lines(self.settled or Settled())
        if self.export:
            lines += [f"An edited feed was in the way. It is now {p}." for p in self.export.renamed]
            lines.append(
                f"Wrote {some(self.export.pages, 'page')} to {some(self.export.files, 'file')} in "
                f"{self.out}."
            )
            lines += self.export.left_out_lines()
        return [*lines, *self.feeds, *self.shortfall, *self._next_commands()]

    def _next_commands(self) -> list[str]:
        crawl = f"--crawl {self.crawl}"
        if self.data is None:
            if self.status.has_home:
                return [f"Its pages are stored at its home, {self.home or 'another data folder'}."]
            return [f"Its records wait in Redis. Next: t2s collect {crawl} --redis URL"]
        data = "" if Path(self.data) == Path(DEFAULT_DATA) else f" --data {shlex.quote(self.data)}"
        is_exported = self.export or self.feeds
        export = [] if is_exported else [f"      t2s export --out feeds {crawl}{data}"]
        return [f'Next: t2s search "WORDS"{data}', *export]


def amount_read(reading: Reading) -> str:
    """In bytes, and of how many."""
    done, whole = size_of(reading.bytes_read), reading.all_bytes
    if whole in (0, reading.bytes_read):
        return done
    return f"{done} of {'about ' * (reading.sized < reading.files)}{size_of(whole)}"


def passed_lines(reading: Reading) -> list[str]:
    passed = ", ".join(f"{count:,} ({why})" for why, count in sorted(reading.passed.items()))
    lines = [f"Captures passed over: {passed}."] if passed else []
    faults = (reading.damaged, "damaged record"), (reading.stalled, "unreadable file")
    if listed := " and ".join(some(*fault) for fault in faults if fault[0]):
        lines.append(f"Passed over {listed}. `t2s status --failed` lists them.")
    return lines


def moved_lines(moved: Moved) -> list[str]:
    lines = []
    if moved.gained or moved.lost:
        lines.append(
            "The final verdicts, which weigh each page against the others, took "
            f"{some(moved.gained, 'new page')} in and {moved.lost:,} out."
        )
    if moved.came or moved.went or moved.refiled:
        lines.append(
            f"Of the earlier pages, {moved.came:,} came into the feeds, {moved.went:,} went out "
            f"and {moved.refiled:,} moved to another cluster."
        )
    return lines


def kept_next_to_nothing(found: Counts | Status) -> bool:
    return found.pages > 0 and found.on_topic <= NEXT_TO_NOTHING * found.pages


def unstored_lines(status: Status) -> list[str]:
    losses = status.unstored.items()
    return [f"Read, and not stored: {some(count, 'page')} ({why})." for why, count in losses]


def doubt_lines(settled: Settled) -> list[str]:
    lines = [
        f"Most of {origin} seems to have vanished at once. The stored copies of "
        f"{some(pages, 'page')} are held until a later run confirms it."
        for origin, pages in settled.held.items()
    ]
    kept = f"Kept the stored copy of {some(settled.kept, 'page')} that gave an error or a wall."
    return [*lines, kept] if settled.kept else lines


def why_failed(frontier: Frontier, status: Status) -> str:
    """Of a crawl at its end: why it has no page, or has given up with work left. Else empty."""
    if status.condition not in ENDINGS or status.condition == "stopped":
        return ""
    return why_given_up(frontier, status) if status.pages else why_no_page(frontier, status)


def why_given_up(frontier: Frontier, status: Status) -> str:
    if not (left := status.condition == "unreachable" and frontier.abandoned()):
        return ""
    causes = "; ".join(f"{origin}: {why}" for origin, why in islice(status.resting.items(), 5))
    return f"Gave up with {some(left, 'URL')} left. {causes}. Run it again later to go on."


def why_unread(frontier: Frontier) -> str:
    stalled = Archives(frontier).stalled()
    causes = "; ".join(f"{file}: {why}" for file, why in stalled[:3])
    return f"Could not read {some(len(stalled), 'file')}. {causes}. Run it again to go on."


def why_no_page(frontier: Frontier, status: Status) -> str:
    """The cause of a crawl that got no page."""
    if reading := status.reading:
        empty = " ".join(["The archives hold no page to read.", *passed_lines(reading)])
        return why_unread(frontier) if reading.stalled else empty
    if not frontier.state().seeded:
        asked = read_asked(frontier)
        causes = [*map(describe, asked.reports), *(f"results were {why}" for why in asked.refused)]
        why = "; ".join(causes) or "None of those given may be requested"
        if asked.refused == [PRIVATE]:
            return Advice(
                "There are no seeds. {}. All the results are at private addresses. To crawl those, "
                "use {allow_private}.",
                "; ".join(map(describe, asked.reports)),
                allow_private="--allow-private",
            )
        advice = "There are no seeds. {}. Give {seed}, or another {engine}."
        return Advice(advice, why, seed="--seed URL", engine="--engine")
    failed = [*islice(frontier.failures(), 1000), *status.resting.items()]
    examples = {reason: url for url, reason in reversed(failed)}
    causes = [
        f"{examples[reason]}{f' and {count - 1} more' if count > 1 else ''}: {reason}"
        for reason, count in Counter(reason for _, reason in failed).most_common(5)
    ]
    return f"No page could be fetched. {'; '.join(causes) or 'The seeds led to none'}."
