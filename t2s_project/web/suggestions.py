"""Additions to the ontology: filtering them, editing them and deciding on them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from t2s_project.errors import InputError, T2SError, blaming
from t2s_project.metadata.proposals import KINDS, Kind
from t2s_project.service import decisions, lifecycle
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.data_folder import READ_PAGES, UNTIL_DONE
from t2s_project.service.requests import Decision, DecisionOrder, Line, Precondition, validated
from t2s_project.service.schemas import Proposal
from t2s_project.terminal import plain
from t2s_project.web.forms import Fields, Filled, read_form
from t2s_project.web.rendering import VIEW_TIMEOUT, Posted, Served, Shown, address, page, see

router = APIRouter(include_in_schema=False)

_ROWS = 25
_EDITED = {"subject": "a name", "target": "a class"}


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
def suggestions(folder: Served, name: str, listing: Listed, form: Shown) -> Response:
    with folder.corpus(name) as corpus:
        found, current = decisions.proposals(folder, corpus, VIEW_TIMEOUT)
        crawl_id, query, wanted = corpus.id, corpus.query, corpus.counts().wanted
    passing = list(filter(listing.passes, found or ()))
    shown = [item for item in passing if item.decision == listing.show]
    if listing.offset >= len(shown):  # the last screen's have all been decided
        listing = listing.model_copy(update={"offset": max(len(shown) - 1, 0) // _ROWS * _ROWS})
    ticked = form.values.getlist("id")
    return page(
        "suggestions.html",
        crawl=name,
        crawl_id=crawl_id,
        query=query,
        wanted=wanted,
        editable=_editable,
        is_all_ticked=any({item.id for item in shown} <= set(ids.split()) for ids in ticked),
        proposals=found,
        current=current,
        passing=passing,
        shown=shown,
        listing=listing,
        kinds=KINDS,
        form=form,
        most=READ_PAGES,
        limit=_ROWS,
        link_to=lambda start: listing.address(name, offset=start),
    )


@router.post("/crawls/{name}/suggestions")
def decide(folder: Served, name: str, listing: Listed, form: Posted) -> Response:
    """The list is one form. A button takes what is its own, and the rest stays as it was typed."""
    lifecycle.require(folder, name, read_form(Precondition, form))
    left = [(key, text) for key, text in form.multi_items() if _is_entered(form, key, text)]
    row, _, pressed = str(form.get("row", "")).partition(" ")
    try:
        ids, order = _meaning(Fields(left), form, pressed)
        with folder.corpus(name) as corpus:
            _save_edits(folder, corpus, ids, Fields(left), form)
            if order.decision or order.target:
                decisions.decide(folder, corpus, ids, order)
    except T2SError as error:
        return suggestions(folder, name, listing, Filled(Fields(left), error))
    used = {f"{field}-{key}" for field in _EDITED for key in ids}
    used |= {"target"} if order.target else set()
    used |= {"id"} if not pressed and (order.decision or order.target) else set()
    left = [(key, text) for key, text in left if key not in used]
    # The next suggestion takes this one's row, and the keyboard goes on from there.
    if left := [pair for pair in left if not (order.decision and pair == ("id", ids[0]))]:
        return suggestions(folder, name, listing, Filled(Fields([*left, ("row", row)])))
    return see(listing.address(name) + f"#row-{row}" * row.isdecimal())


def _is_entered(form: Fields, key: str, text: object) -> bool:
    """Whether it is a tick, a class for the ticked, or an edit of a row."""
    shown = "" if key in ("id", "target") else form.get(f"shown-{key}", text)
    return str(text).split() != str(shown).split()


def _meaning(entered: Fields, form: Fields, pressed: str) -> tuple[list[str], DecisionOrder]:
    """The suggestions that the button is for, and what it does beyond saving their edits."""
    if pressed:
        key, _, decision = pressed.partition(" ")
        return [key], validated(DecisionOrder, {"decision": decision or None})
    edited = [key.partition("-")[2] for key in entered if "-" in key]
    if edited and not {"decision", "under"} & set(form):  # Enter was pressed
        return list(dict.fromkeys(edited)), DecisionOrder()
    if not (ids := [key for value in entered.getlist("id") for key in value.split()]):
        raise InputError("Tick some suggestions first.")
    field = "decision" if "decision" in form else "target"
    if not (text := str(form.get(field, "")).strip()):
        raise InputError("Give a class to put them under.")
    return ids, validated(DecisionOrder, {field: text})


def _save_edits(
    folder: Served, corpus: StoredCorpus, ids: list[str], entered: Fields, form: Fields
) -> None:
    """Raises InputError, also for a row that no longer shows its suggestion as that now is."""
    items = {item.id: item for item in decisions.proposals(folder, corpus, UNTIL_DONE).value or ()}
    for key in filter(items.__contains__, ids):
        for field, text in _editable(items[key]).items():
            name = f"{field}-{key}"
            typed = entered.get(name, form.get(f"shown-{name}", text)).strip()
            if typed.split() == plain(text).split():
                continue
            if form.get(f"shown-{name}", "").split() != plain(text).split():
                raise InputError("This suggestion has been edited elsewhere. Check it.", name)
            if not typed:
                raise InputError(f"Give {_EDITED[field]}.", name)
            with blaming(name):
                decisions.decide(folder, corpus, [key], validated(DecisionOrder, {field: typed}))


def _editable(item: Proposal) -> dict[str, str]:
    target = {"target": f"{item.target} ({item.sense})" if item.sense else item.target or ""}
    return target if item.kind == "relation" else {"subject": item.subject} | target
