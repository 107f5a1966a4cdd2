"""The user's decisions on a crawl's ontology suggestions, and the ontology that they grow."""

import threading
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from t2s_project.errors import InputError, NotFound, T2SError, blaming
from t2s_project.knowledge.model import Knowledge
from t2s_project.metadata.growth import fits, grown_ontology
from t2s_project.metadata.proposals import Suggestion, find_class, renamed
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.data_folder import UNTIL_DONE, DataFolder, Latest
from t2s_project.service.requests import Decision, DecisionOrder
from t2s_project.service.schemas import Proposal, Quote

_WRITING = threading.Lock()


class Decided(Struct, frozen=True):
    """The suggestion is kept whole, since later pages may no longer bring it up."""

    decision: Decision
    suggestion: Suggestion
    is_edited: bool = False


def proposals(folder: DataFolder, corpus: StoredCorpus, timeout: float) -> Latest[list[Proposal]]:
    """The suggestions with their decisions; None if they are not ready."""
    found, current = folder.suggestions(corpus, timeout)
    if found is None:
        return Latest(None, False)
    known = {item.id: Decided("open", item) for item in found} | _read(folder, corpus)
    concepts = _iris(corpus.knowledge())
    return Latest([_proposal(decided, concepts) for decided in known.values()], current)


def decide(
    folder: DataFolder, corpus: StoredCorpus, ids: Sequence[str], order: DecisionOrder
) -> list[Proposal]:
    """Accept, reject, reopen or edit the suggestions with these ids: all of them, or none."""
    if not (order.decision or order.subject or order.target):
        raise InputError("Give a decision, a name or a concept to put it under.")
    if order.subject and len(set(ids)) > 1:
        raise InputError("A name is for one suggestion.", "subject")
    knowledge, found = corpus.knowledge(), folder.suggestions(corpus, UNTIL_DONE).value or []
    with _WRITING:
        kept = _read(folder, corpus)
        known = {item.id: Decided("open", item) for item in found} | kept
        if lost := [key for key in ids if key not in known]:
            raise NotFound(f"No suggestion has the id {lost[0]!r}. Load the suggestions again.")
        changed = {key: _changed(known[key], order, knowledge) for key in ids}
        kept = {k: d for k, d in (kept | changed).items() if d.decision != "open" or d.is_edited}
        folder.runs.save(corpus.crawl, ".decisions.json", msgspec.json.encode(kept))
    concepts = _iris(knowledge)
    return [_proposal(decided, concepts) for decided in changed.values()]


def ontology(folder: DataFolder, corpus: StoredCorpus) -> str:
    """Turtle for the crawl's ontology with the accepted suggestions that fit it."""
    knowledge = corpus.knowledge()
    accepted = [d.suggestion for d in _read(folder, corpus).values() if d.decision == "accepted"]
    concepts = _iris(knowledge)
    fitting = [suggestion for suggestion in accepted if fits(suggestion.claim, concepts)]
    turtle = grown_ontology(knowledge, fitting)
    if left := len(accepted) - len(fitting):
        note = f"Accepted suggestions that were for another ontology are left out: {left}."
        return f"# {note}\n{turtle}"
    return turtle


def _changed(old: Decided, order: DecisionOrder, knowledge: Knowledge) -> Decided:
    claim = before = old.suggestion.claim
    if order.subject and order.subject != claim.subject.label:
        with blaming("subject"):
            claim = renamed(claim, order.subject)
    if order.target and order.target != str(claim.target):
        with blaming("target"):
            claim = replace(claim, target=find_class(knowledge.concepts, order.target))
    suggestion = replace(old.suggestion, claim=claim)
    return Decided(order.decision or old.decision, suggestion, old.is_edited or claim != before)


def _iris(knowledge: Knowledge) -> set[str]:
    return {concept.iri for concept in knowledge.concepts}


def _read(folder: DataFolder, corpus: StoredCorpus) -> dict[str, Decided]:
    file = folder.runs.file(corpus.crawl, ".decisions.json")
    try:
        return msgspec.json.decode(file.read_bytes(), type=dict[str, Decided])
    except FileNotFoundError:
        return {}
    except msgspec.DecodeError as error:
        raise T2SError(f"{file} is damaged ({error}). Mend or delete it.") from None


def _proposal(decided: Decided, concepts: set[str]) -> Proposal:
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
        fits=fits(claim, concepts),
    )
