"""The boxes for a topic's senses and terms, in the forms that start a crawl and change one."""

from typing import TypeVar

from t2s_project.service.orders import Unwanted
from t2s_project.service.schemas import TopicPreview
from t2s_project.service.topics import choices
from t2s_project.web.views.forms import Fields, listed

Order = TypeVar("Order", bound=Unwanted)


def with_unwanted(order: Order, unwanted: Unwanted) -> Order:
    return order.model_copy(update=unwanted.model_dump(include=set(Unwanted.model_fields)))


def is_previewed(form: Fields) -> bool:
    """Whether the form's boxes were offered for the subject that it now holds."""
    previewed, query = (str(form.get(name, "")).casefold() for name in ("previewed", "query"))
    return previewed.split() == query.split()


def unticked(form: Fields, topic: TopicPreview | None) -> Unwanted:
    """A browser sends only the ticked boxes, so the form also says which it has offered.

    Of those that were offered for another subject, only the ones that `topic` offers too count.
    """
    sources, terms = (
        set(listed(form, f"offered_{name}")).difference(listed(form, name))
        for name in ("source", "term")
    )
    if topic and not is_previewed(form):
        parts = choices(topic)
        sources &= {source.name for part in parts for source in part.sources}
        terms &= {term.term for part in parts for term in part.terms}
    return Unwanted.model_construct(without_sources=sorted(sources), without_terms=sorted(terms))
