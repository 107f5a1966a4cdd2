"""Listing the archives that a process was given, and queuing their files as it joins a crawl."""

import logging
from contextlib import ExitStack

from scrapy.settings import Settings

from t2s_project.config.options import Options
from t2s_project.crawl import rebuild
from t2s_project.crawl.archive.slices import queue_files
from t2s_project.crawl.archive.sources import ArchiveFile, Sources
from t2s_project.crawl.collector import Collector
from t2s_project.crawl.plan import Plan
from t2s_project.errors import InputError
from t2s_project.frontier.frontier import Frontier
from t2s_project.terminal import plain

logger = logging.getLogger(__name__)


class Intake:
    """A listing that is under way ends when the stack is closed."""

    def __init__(self, options: Options, settings: Settings, stack: ExitStack) -> None:
        self._options, self._settings, self._stack = options, settings, stack
        self._files: list[ArchiveFile] | None = None

    def files(self, plan: Plan) -> list[ArchiveFile]:
        """Those that the options name. They are listed once."""
        if self._files is None:
            named, sources = self._options.archive, self._sources(plan)
            self._files = [file for name in named for file in sources.files(name)]
        return list(self._files)

    def prepare(
        self, frontier: Frontier, collector: Collector | None, old: Plan, new: Plan
    ) -> None:
        """Call it before the plan changes, so that a kill leaves these steps to the next run."""
        if old.archives and collector:
            rebuild.mend(collector)
        if old.archives and self._options.live:
            if not collector:
                raise InputError("--live works at the crawl's home. Name it with --data DIR.")
            rebuild.offer_best_links(collector, new)
        elif new.archives:
            self._queue(frontier, old, new, is_home=collector is not None)

    def _queue(self, frontier: Frontier, old: Plan, new: Plan, *, is_home: bool) -> None:
        named, reading = self._options.archive, frontier.status().reading
        files, is_lost = self.files(new), not (reading and reading.files)
        for source in old.archives if is_home and is_lost else ():  # with Redis's data
            try:
                files += [] if source in named else self._sources(new).files(source)
            except InputError as error:
                logger.warning("%s", plain(str(error)))
        if reading and reading.bytes_read and _filters(old) != _filters(new):
            logger.warning(
                "A change of --scope, --exclude, --page-language or T2S_ARCHIVE_FLOOR holds "
                "only for what is still unread. To choose anew among all captures, read the "
                "archives in another crawl, with --crawl NAME."
            )
        if is_home or named:
            queue_files(frontier, files)
        for source in () if is_home else set(new.archives) - {*named}:
            self._sources(new).check(source)

    def _sources(self, plan: Plan) -> Sources:
        sources = Sources(plan, self._settings)
        self._stack.callback(sources.stop.set)
        return sources


def _filters(plan: Plan) -> tuple[object, ...]:
    """What chooses among an archive's captures."""
    return plan.scope, plan.exclude, plan.page_languages, plan.archive_floor
