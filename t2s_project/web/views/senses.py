"""The boxes for a topic's senses and terms, in the forms that start a crawl and change one."""

from typing import TypeVar

from t2s_project.service.orders import Unwanted
from t2s_project.web.views.forms import Fields, listed

Order = TypeVar("Order", bound=Unwanted)


def with_unticked(order: Order, form: Fields) -> Order:
    return order.model_copy(update=unticked(form).model_dump())


def unticked(form: Fields) -> Unwanted:
    """A browser sends only the ticked boxes, so the form also says which it has offered.

    Those that were offered for another subject say nothing of this one.
    """
    previewed, query = (str(form.get(name, "")).casefold() for name in ("previewed", "query"))
    if previewed.split() != query.split():
        return Unwanted()
    sources, terms = (
        sorted(set(listed(form, f"offered_{name}")).difference(listed(form, name)))
        for name in ("source", "term")
    )
    return Unwanted.model_construct(without_sources=sources, without_terms=terms)
