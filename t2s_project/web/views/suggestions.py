"""Additions to the ontology: filtering them, editing them and deciding on them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from t2s_project.errors import InputError
from t2s_project.metadata.proposals import KINDS, Kind
from t2s_project.service import decisions
from t2s_project.service.folder import Folder
from t2s_project.service.orders import Decision, DecisionOrder, Line
from t2s_project.service.schemas import Proposal
from t2s_project.service.suggesting import READ_PAGES
from t2s_project.web.views.common import VIEW_TIMEOUT, Posted, Served, address, page, see
from t2s_project.web.views.forms import Filled, read_form

router = APIRouter(include_in_schema=False)

_LISTED = 25


class Listing(BaseModel):
    """Which of the suggestions are shown."""

    show: Decision = "open"
    q: Line = ""
    kind: Kind | Literal[""] = ""
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0

    def passes(self, item: Proposal) -> bool:
        claim = f"{item.subject} {item.link} {item.target or ''} {item.sense}".casefold()
        return self.kind in ("", item.kind) and all(w in claim for w in self.q.casefold().split())

    def address(self, crawl: str, **changes: Any) -> str:
        given = self.model_dump(exclude_defaults=True)
        return address("crawls", crawl, "suggestions", **given | changes)


Listed = Annotated[Listing, Query()]


@router.get("/crawls/{name}/suggestions")
def suggestions(folder: Served, name: str, listing: Listed) -> Response:
    return _page(folder, name, listing, Filled())


@router.post("/crawls/{name}/suggestions")
def decide(folder: Served, name: str, listing: Listed, form: Posted) -> Response:
    ids = [key for value in form.getlist("id") for key in str(value).split()]
    try:
        if not ids:
            raise InputError("Tick some suggestions first.")
        decisions.decide(folder, name, ids, read_form(DecisionOrder, form))
    except InputError as error:
        return _page(folder, name, listing, Filled(form, error))
    # The next suggestion takes this one's row, and the keyboard goes on from there.
    row, back = str(form.get("row", "")), listing.address(name)
    return see(f"{back}#row-{row}" if row.isdecimal() else back)


def _page(folder: Folder, name: str, listing: Listing, form: Filled) -> Response:
    figures, _ = folder.figures(name)
    found, current = decisions.proposals(folder, name, VIEW_TIMEOUT)
    passing = list(filter(listing.passes, found or ()))
    shown = [item for item in passing if item.decision == listing.show]
    if listing.offset >= len(shown):  # the last screen's have all been decided
        listing = listing.model_copy(update={"offset": max(len(shown) - 1, 0) // _LISTED * _LISTED})
    return page(
        "suggestions.html",
        form.status,
        figures=figures,
        proposals=found,
        current=current,
        passing=passing,
        shown=shown,
        listing=listing,
        kinds=KINDS,
        form=form,
        most=READ_PAGES,
        limit=_LISTED,
        link_to=lambda start: listing.address(name, offset=start),
    )
