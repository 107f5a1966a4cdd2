"""A user's changes to a suggestion: another name, or another class to put it under."""

from collections.abc import Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from t2s_project.errors import InputError
from t2s_project.knowledge.model import Concept
from t2s_project.knowledge.readers.source import tidy
from t2s_project.metadata.proposals import NAMESPACE, Claim, Term, coined, known

_LISTED = 5


def renamed(claim: Claim, label: str) -> Claim:
    """An IRI that was made from the old label is made from the new one."""
    if claim.property:
        raise InputError(
            "A relation joins concepts that the ontology has, so they keep their names."
        )
    if not (label := tidy(label)):
        raise InputError("Give a name.")
    is_coined = claim.subject.iri.startswith(NAMESPACE)
    return replace(claim, subject=coined(label) if is_coined else Term(label, claim.subject.iri))


def find_class(concepts: Sequence[Concept], typed: str) -> Term:
    """By its IRI, by a label in any case, or as it is shown: "label (the class above it)"."""
    by_iri, wanted = {concept.iri: concept for concept in concepts}, tidy(typed).casefold()

    def term(concept: Concept) -> Term:
        above = next((by_iri[iri] for iri in concept.parents if iri in by_iri), None)
        return replace(known(concept), sense=above.labels[0].text if above else "")

    classes = [concept for concept in concepts if concept.kind == "class"]
    terms = list(map(term, classes))
    found = (
        [t for t in terms if typed == t.iri or wanted == str(t).casefold()]
        or [t for t in terms if wanted == t.label.casefold()]
        or [term(c) for c in classes if any(wanted == name.text.casefold() for name in c.labels)]
    )
    if len(found) > 1:
        choices = "; ".join(f"{each}, {each.iri}" for each in found[:_LISTED])
        raise InputError(f"Several classes have that name. Give one's IRI: {choices}.")
    if not found:
        close = get_close_matches(wanted, [each.label for each in terms], 1)
        hint = "".join(f" Did you mean {label!r}" for label in close)
        raise InputError(f"The ontology has no class {typed!r}.{hint and f'{hint}?'}")
    return found[0]
