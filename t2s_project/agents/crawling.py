"""The tools of --allow-crawl. Each docstring is what the agent is told.

An agent may be acting on a page's text. So no argument names a file, shortens the delay or
chooses an engine's address (which would be sent that engine's key), and no address is private.
"""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from t2s_project.agents.reading import CrawlName, chosen_crawl
from t2s_project.errors import InputError
from t2s_project.service import pages, starting, steering
from t2s_project.service.folder import DataFolder
from t2s_project.service.orders import (
    CorrectionOrder,
    CrawlOrder,
    Line,
    PageId,
    RunOrder,
    validated,
)
from t2s_project.service.schemas import Crawl

Texts = Sequence[Line]
Count = Annotated[int, Field(ge=1)]  # the order has its upper limit


class Others(BaseModel):
    """How many other pages a correction has changed."""

    came_in: int
    went_out: int
    moved: int


class Corrected(BaseModel):
    id: int
    url: str
    on_topic: bool
    cluster: str
    verdict: str
    others: Annotated[Others | None, Field(description="Null if a later correction has come.")]


class CrawlTools:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder

    def start_crawl(
        self,
        query: Annotated[Line, Field(description="The subject.")],
        seed: Annotated[Texts, Field(description="Public URLs to start from.")] = (),
        engine: Annotated[Texts, Field(description="Names, such as wikipedia.")] = (),
        scope: Annotated[Texts, Field(description="Hosts or URLs to stay within.")] = (),
        max_pages: Annotated[Count, Field(description="The budget of page requests.")] = 200,
        language: Annotated[Line, Field(description="An ISO 639-1 code.")] = "",
        name: Line = "",
    ) -> Crawl:
        """Start a crawl in the background. With no seed or engine, it asks the default engines."""
        if any("=" in each for each in engine):
            raise InputError("give names only, without an address.", "engine")
        texts = {"query": query, "seed": seed, "engine": engine, "scope": scope, "name": name}
        given = {**texts, "language": language, "max_pages": max_pages, "public_only": True}
        started = starting.start(self._folder, validated(CrawlOrder, given), once=True)
        return steering.one_crawl(self._folder, started)

    def resume_crawl(
        self,
        crawl: CrawlName = "",
        max_pages: Annotated[Count | None, Field(description="A new budget, in all.")] = None,
    ) -> Crawl:
        """Go on with a crawl that was started by start_crawl."""
        order = validated(RunOrder, {"max_pages": max_pages, "public_only": True})
        name = chosen_crawl(self._folder, crawl)
        if not starting.is_public_only(self._folder, name):
            raise InputError("That crawl may reach private addresses, so only a person resumes it.")
        starting.resume(self._folder, name, order)
        return steering.one_crawl(self._folder, name)

    def stop_crawl(self, crawl: CrawlName = "") -> Crawl:
        """End a crawl's run. Its pages are kept."""
        name = chosen_crawl(self._folder, crawl)
        steering.stop(self._folder, name)
        return steering.one_crawl(self._folder, name)

    def correct_page(
        self,
        id: PageId,
        on_topic: bool | None = None,
        cluster: Annotated[Line | None, Field(description="A path, or its unique end.")] = None,
        new_cluster: Annotated[bool, Field(description="Make it if it does not exist.")] = False,
        undo: Annotated[bool, Field(description="Withdraw the page's correction.")] = False,
    ) -> Corrected:
        """Mark a page on or off topic, or move it to another cluster. Pages like it follow."""
        if undo and (on_topic is not None or cluster is not None):
            raise InputError("Give undo by itself.")
        with self._folder.corpus_with(id) as corpus:
            if undo:
                pages.forget_correction(corpus, id)
            else:
                order = CorrectionOrder(on_topic=on_topic, cluster=cluster)
                pages.correct(corpus, id, order, may_create=new_cluster)
            found = pages.corrected_page(self._folder, corpus, id)
        return Corrected.model_validate(found.model_dump())
