"""Additions to the ontology: filtering them, editing them and deciding on them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from t2s_project.errors import InputError, T2SError, blaming
from t2s_project.metadata.proposals import KINDS, Kind
from t2s_project.service import decisions, lifecycle
from t2s_project.service.data_folder import READ_PAGES
from t2s_project.service.requests import Decision, DecisionOrder, Line, Precondition, validated
from t2s_project.service.schemas import Proposal
from t2s_project.terminal import plain
from t2s_project.text.spelling import loose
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
    done: Annotated[Line, Field(exclude=True)] = ""  # the step to report, in this view only

    def passes(self, item: Proposal) -> bool:
        claim = loose(f"{item.subject} {item.link} {item.target or ''} {item.sense}")
        return self.kind in ("", item.kind) and all(w in claim for w in loose(self.q).split())

    def address(self, crawl: str, **changes: Any) -> str:
        given = self.model_dump(exclude_defaults=True)
        return address("crawls", crawl, "suggestions", **given | changes)


Listed = Annotated[Listing, Query()]
Entries = list[tuple[str, Any]]


@router.get("/crawls/{name}/suggestions")
def suggestions(folder: Served, name: str, listing: Listed, form: Shown) -> Response:
    with folder.corpus(name) as corpus:
        found, current = decisions.proposals(folder, corpus, VIEW_TIMEOUT)
        crawl_id, query, wanted = corpus.id, corpus.query, corpus.counts().wanted
        step = decisions.last_step(folder, corpus) if listing.done else None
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
        step=step if step and step.id == listing.done else None,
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
        with folder.corpus(name) as corpus:
            if "undo" in form:
                done = decisions.undo(folder, corpus, str(form["undo"]))
            else:
                ids, order = _meaning(Fields(left), form, pressed)
                with decisions.deciding(folder, corpus) as step:
                    _save_edits(step, ids, Fields(left), form)
                    if is_decided := bool(order.decision or order.target):
                        step.change(ids, order)
                done = step.step_id if is_decided and not pressed else ""
                left = _unused(left, ids, order, is_bulk=bool(done))
    except T2SError as error:
        return suggestions(folder, name, listing, Filled(Fields(left), error))
    # The next suggestion takes this one's row, and the keyboard goes on from there.
    if left:
        listing = listing.model_copy(update={"done": done})
        return suggestions(folder, name, listing, Filled(Fields([*left, ("row", row)])))
    return see(listing.address(name, done=done) + f"#row-{row}" * row.isdecimal())


def _unused(entered: Entries, ids: list[str], order: DecisionOrder, is_bulk: bool) -> Entries:
    """What is still to be shown of the entries, once the order is carried out."""
    used = {f"{field}-{key}" for field in _EDITED for key in ids}
    used |= {"target"} if order.target else set()
    used |= {"id"} if is_bulk else set()
    decided = ("id", ids[0]) if order.decision else None
    return [entry for entry in entered if entry[0] not in used and entry != decided]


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
    if not (ids := list(dict.fromkeys(" ".join(entered.getlist("id")).split()))):
        raise InputError("Tick some suggestions first.")
    field = "decision" if "decision" in form else "target"
    if not (text := str(form.get(field, "")).strip()):
        raise InputError("Give a class to put them under.")
    return ids, validated(DecisionOrder, {field: text})


def _save_edits(step: decisions.Decisions, ids: list[str], entered: Fields, form: Fields) -> None:
    """Raises InputError, also for a row that no longer shows its suggestion as that now is."""
    items = step.proposals()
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
                step.change([key], validated(DecisionOrder, {field: typed}))


def _editable(item: Proposal) -> dict[str, str]:
    target = {"target": f"{item.target} ({item.sense})" if item.sense else item.target or ""}
    return target if item.kind == "relation" else {"subject": item.subject} | target
