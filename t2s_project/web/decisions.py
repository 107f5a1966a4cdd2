"""The user's decisions on a crawl's ontology suggestions, and the ontology that they grow."""

import threading

import msgspec
from msgspec import Struct

from t2s_project.errors import T2SError
from t2s_project.metadata.graphs import crawl_knowledge
from t2s_project.metadata.growth import grown_ontology
from t2s_project.metadata.proposals import Suggestion
from t2s_project.web.folder import Folder, NotFound
from t2s_project.web.schemas import Decision, Proposal, Quote

_SUFFIX = ".decisions.json"
_WRITING = threading.Lock()


class Decided(Struct, frozen=True):
    """The suggestion is kept whole, since later pages may no longer bring it up."""

    decision: Decision
    suggestion: Suggestion


def proposals(folder: Folder, crawl: str, timeout: float) -> tuple[list[Proposal] | None, bool]:
    """The suggestions with their decisions, and whether they are current; None if not ready."""
    found, current = folder.suggestions(crawl, timeout)
    if found is None:
        return None, False
    known = {item.id: Decided("open", item) for item in found} | _read(folder, crawl)
    return [_proposal(decided) for decided in known.values()], current


def decide(folder: Folder, crawl: str, key: str, decision: Decision) -> Proposal:
    """Accept, reject or reopen the suggestion with this id."""
    found = folder.suggestions(crawl, 0).value or []
    with _WRITING:
        decisions = _read(folder, crawl)
        earlier = [decisions.pop(key).suggestion] if key in decisions else []
        suggestion = next((item for item in (*found, *earlier) if item.id == key), None)
        if suggestion is None:
            raise NotFound(f"No suggestion has the id {key!r}. Load the suggestions again.")
        decided = Decided(decision, suggestion)
        file = folder.runs.file(crawl, _SUFFIX)
        file.parent.mkdir(exist_ok=True)
        draft = file.with_suffix(".part")
        kept = decisions if decision == "open" else decisions | {key: decided}
        draft.write_bytes(msgspec.json.encode(kept))
        draft.replace(file)
    return _proposal(decided)


def ontology(folder: Folder, crawl: str) -> str:
    """Turtle for the crawl's ontology with the accepted suggestions."""
    with folder.store(crawl) as store:
        knowledge = crawl_knowledge(store, crawl)
    decisions = _read(folder, crawl).values()
    return grown_ontology(knowledge, [d.suggestion for d in decisions if d.decision == "accepted"])


def _read(folder: Folder, crawl: str) -> dict[str, Decided]:
    file = folder.runs.file(crawl, _SUFFIX)
    try:
        return msgspec.json.decode(file.read_bytes(), type=dict[str, Decided])
    except FileNotFoundError:
        return {}
    except msgspec.DecodeError as error:
        raise T2SError(f"{file} is damaged ({error}). Mend or delete it.") from None


def _proposal(decided: Decided) -> Proposal:
    item, claim = decided.suggestion, decided.suggestion.claim
    return Proposal(
        id=item.id,
        kind=claim.kind,
        subject=claim.subject.label,
        link=claim.link(),
        target=claim.target.label if claim.target else None,
        sense=claim.target.sense if claim.target else "",
        pages=item.pages,
        evidence=[Quote(url=evidence.url, quote=evidence.quote) for evidence in item.evidence],
        decision=decided.decision,
    )
