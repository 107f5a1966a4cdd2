"""The user's decisions on a crawl's ontology suggestions, and the ontology that they grow."""

import secrets
import threading
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from t2s_project.errors import InputError, NotFound, Outdated, T2SError, blaming
from t2s_project.knowledge.model import Concept, Knowledge
from t2s_project.metadata.growth import fits, grown_concepts, grown_ontology
from t2s_project.metadata.proposals import Claim, Suggestion, find_class, renamed
from t2s_project.service.corpus import StoredCorpus
from t2s_project.service.data_folder import UNTIL_DONE, DataFolder, Latest
from t2s_project.service.requests import Decision, DecisionOrder
from t2s_project.service.runs import Suffix
from t2s_project.service.schemas import Proposal, Quote
from t2s_project.terminal import some

T = TypeVar("T")

_WRITING = threading.Lock()
_VERBS = {"accepted": "Accepted", "rejected": "Rejected", "open": "Reopened"}


class Decided(Struct, frozen=True):
    """The suggestion is kept whole, since later pages may no longer bring it up."""

    decision: Decision
    suggestion: Suggestion
    is_edited: bool = False


class Step(Struct, frozen=True):
    """The latest change to the decisions."""

    id: str = ""
    summary: str = ""
    before: dict[str, Decided] | None = None  # None if it cannot be undone


class Decisions:
    """A crawl's suggestions by id, each with its decision."""

    def __init__(
        self, knowledge: Knowledge, found: Sequence[Suggestion], kept: Mapping[str, Decided]
    ) -> None:
        self.step_id, self.summary, self._knowledge = secrets.token_hex(8), "", knowledge
        self._all = {item.id: Decided("open", item) for item in found} | dict(kept)

    def proposals(self) -> dict[str, Proposal]:
        concepts = self._concepts()
        return {key: _proposal(decided, concepts) for key, decided in self._all.items()}

    def kept(self) -> dict[str, Decided]:
        return {key: d for key, d in self._all.items() if d.decision != "open" or d.is_edited}

    def change(self, ids: Sequence[str], order: DecisionOrder) -> None:
        """Accept, reject, reopen or edit the suggestions with these ids."""
        if not (order.decision or order.subject or order.target):
            raise InputError("Give a decision, a name or a concept to put it under.")
        if order.subject and len(set(ids)) > 1:
            raise InputError("A name is for one suggestion.", "subject")
        if lost := [key for key in ids if key not in self._all]:
            raise NotFound(f"No suggestion has the id {lost[0]!r}. Load the suggestions again.")
        concepts = self._concepts()
        self._edit({key: _changed(self._claim(key), order, concepts) for key in ids})
        count = some(len(set(ids)), "suggestion")
        if order.decision:
            self._all |= {key: replace(self._all[key], decision=order.decision) for key in ids}
            self.summary = f"{_VERBS[order.decision]} {count}."
        elif order.target and ids:
            self.summary = f"Put {count} under “{self._claim(ids[0]).target}”."

    def _edit(self, claims: Mapping[str, Claim]) -> None:
        """What was put under a new concept stays under it."""
        old = {concept.iri for concept in self._knowledge.concepts}
        parents = {
            iri: replace(claim.subject, sense=claim.target.label if claim.target else "")
            for key, claim in claims.items()
            if claim.kind == "concept" and (iri := self._claim(key).subject.iri) not in old
        }
        for key, decided in self._all.items():
            claim = claims.get(key, decided.suggestion.claim)
            if claim.target and claim.target.iri in parents:
                claim = replace(claim, target=parents[claim.target.iri])
            if claim != decided.suggestion.claim:
                suggestion = replace(decided.suggestion, claim=claim)
                self._all[key] = replace(decided, suggestion=suggestion, is_edited=True)

    def _claim(self, key: str) -> Claim:
        return self._all[key].suggestion.claim

    def _concepts(self) -> dict[str, Concept]:
        return grown_concepts(self._knowledge, (s.claim for s in _accepted(self._all)))


def proposals(folder: DataFolder, corpus: StoredCorpus, timeout: float) -> Latest[list[Proposal]]:
    """The suggestions with their decisions; None if they are not ready."""
    found, current = folder.suggestions(corpus, timeout)
    if found is None:
        return Latest(None, False)
    decisions = Decisions(corpus.knowledge(), found, _kept(folder, corpus))
    return Latest(list(decisions.proposals().values()), current)


@contextmanager
def deciding(folder: DataFolder, corpus: StoredCorpus) -> Iterator[Decisions]:
    """The block's changes are stored as one step, or not at all."""
    knowledge, found = corpus.knowledge(), folder.suggestions(corpus, UNTIL_DONE).value or []
    with _WRITING:
        before = _kept(folder, corpus)
        yield (decisions := Decisions(knowledge, found, before))
        _save(folder, corpus, decisions.kept(), Step(decisions.step_id, decisions.summary, before))


def decide(
    folder: DataFolder, corpus: StoredCorpus, ids: Sequence[str], order: DecisionOrder
) -> list[Proposal]:
    with deciding(folder, corpus) as decisions:
        decisions.change(ids, order)
    return list(map(decisions.proposals().__getitem__, dict.fromkeys(ids)))


def last_step(folder: DataFolder, corpus: StoredCorpus) -> Step:
    return _read(folder, corpus, ".undo.json", Step)


def undo(folder: DataFolder, corpus: StoredCorpus, step_id: str = "") -> str:
    """Take back the latest step, unless another is named. Gives the id of this undoing."""
    with _WRITING:
        if (last := last_step(folder, corpus)).before is None:
            raise Outdated("There is no decision to undo.")
        if step_id not in ("", last.id):
            raise Outdated("You have made a later decision, so nothing was undone.")
        step = Step(secrets.token_hex(8), f"Undone: {last.summary}")
        _save(folder, corpus, last.before, step)
    return step.id


def ontology(folder: DataFolder, corpus: StoredCorpus) -> str:
    """Turtle for the crawl's ontology with the accepted suggestions that fit it."""
    knowledge, accepted = corpus.knowledge(), _accepted(_kept(folder, corpus))
    concepts = grown_concepts(knowledge, (suggestion.claim for suggestion in accepted))
    fitting = [suggestion for suggestion in accepted if fits(suggestion.claim, concepts)]
    turtle = grown_ontology(knowledge, fitting)
    if left := len(accepted) - len(fitting):
        note = f"Accepted suggestions that build on concepts which it lacks are left out: {left}."
        return f"# {note}\n{turtle}"
    return turtle


def _accepted(decided: Mapping[str, Decided]) -> list[Suggestion]:
    return [each.suggestion for each in decided.values() if each.decision == "accepted"]


def _changed(claim: Claim, order: DecisionOrder, concepts: Mapping[str, Concept]) -> Claim:
    if order.subject and order.subject != claim.subject.label:
        with blaming("subject"):
            claim = _without_cycle(renamed(claim, order.subject), concepts)
    if order.target and order.target != str(claim.target):
        with blaming("target"):
            target = find_class(list(concepts.values()), order.target)
            claim = _without_cycle(replace(claim, target=target), concepts)
    return claim


def _without_cycle(claim: Claim, concepts: Mapping[str, Concept]) -> Claim:
    above = [claim.target.iri] if claim.target and claim.kind == "concept" else []
    for iri in filter(concepts.__contains__, above):
        above += set(concepts[iri].parents).difference(above)
    if claim.subject.iri in above:
        raise InputError(f"That would put “{claim.subject.label}” under itself.")
    return claim


def _kept(folder: DataFolder, corpus: StoredCorpus) -> dict[str, Decided]:
    return _read(folder, corpus, ".decisions.json", dict[str, Decided])


def _read(folder: DataFolder, corpus: StoredCorpus, suffix: Suffix, kind: type[T]) -> T:
    file = folder.runs.file(corpus.crawl, suffix)
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except FileNotFoundError:
        return kind()
    except msgspec.DecodeError as error:
        raise T2SError(f"{file} is damaged ({error}). Mend or delete it.") from None


def _save(folder: DataFolder, corpus: StoredCorpus, kept: dict[str, Decided], step: Step) -> None:
    folder.runs.save(corpus.crawl, ".undo.json", msgspec.json.encode(step))
    folder.runs.save(corpus.crawl, ".decisions.json", msgspec.json.encode(kept))


def _proposal(decided: Decided, concepts: Container[str]) -> Proposal:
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
