"""The tools of --allow-crawl. Each docstring is what the agent is told.

An agent may be acting on a page's text. So no argument names a file, shortens the delay or
chooses an engine's address (which would be sent that engine's key), and no address is private.
"""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from t2s_project.agents.reading import CrawlName, chosen_crawl
from t2s_project.collector.collector import stored_plan
from t2s_project.errors import InputError
from t2s_project.service import correcting, pages, starting, steering
from t2s_project.service.fields import FieldError, validated
from t2s_project.service.folder import PATIENT, Folder
from t2s_project.service.orders import (
    CorrectionOrder,
    Count,
    CrawlOrder,
    Line,
    PageId,
    RunOrder,
)
from t2s_project.service.schemas import Crawl

Texts = Sequence[Line]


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
    others: Annotated[Others | None, Field(description="Null until they have followed.")]


class CrawlTools:
    def __init__(self, folder: Folder) -> None:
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
            raise FieldError("engine", "give names only, without an address")
        texts = {"query": query, "seed": seed, "engine": engine, "scope": scope, "name": name}
        given = {**texts, "language": language, "max_pages": max_pages, "public_only": True}
        started = starting.start(self._folder, validated(CrawlOrder, given), once=True)
        return steering.one_crawl(self._folder, started, PATIENT)

    def resume_crawl(
        self,
        crawl: CrawlName = "",
        max_pages: Annotated[Count | None, Field(description="A new budget, in all.")] = None,
    ) -> Crawl:
        """Go on with a crawl that was started by start_crawl."""
        name = chosen_crawl(self._folder, crawl)
        if not ((stored := stored_plan(self._folder.data, name)) and stored.plan.public_only):
            raise InputError("That crawl may reach private addresses, so only a person resumes it.")
        steering.resume(self._folder, name, RunOrder(max_pages=max_pages, public_only=True))
        return steering.one_crawl(self._folder, name, PATIENT)

    def stop_crawl(self, crawl: CrawlName = "") -> Crawl:
        """End a crawl's run. Its pages are kept."""
        name = chosen_crawl(self._folder, crawl)
        steering.stop(self._folder, name)
        return steering.one_crawl(self._folder, name, PATIENT)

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
        if undo:
            correcting.forget_correction(self._folder, id, PATIENT)
        else:
            order = CorrectionOrder(on_topic=on_topic, cluster=cluster)
            correcting.correct(self._folder, id, order, PATIENT, may_create=new_cluster)
        others = correcting.other_changes(self._folder, id)
        details = pages.page_details(self._folder, id).model_dump()
        return Corrected.model_validate(details | {"others": others and others.model_dump()})
