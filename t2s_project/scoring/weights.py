"""The fitted weights. tools/fit_weights.py writes them; they know nothing of any topic or site."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from msgspec import Struct, json

Linear = dict[str, float]  # a weight for each feature, and a "bias"


class Weights(Struct, frozen=True):
    """Logistic functions. A page's log-odds pass from one stage to the next."""

    query: Linear  # from the query's terms and its meaning
    words_only: Linear  # where the query's words have no vectors
    meaning_only: Linear  # for a page in another language than the query
    adapted: Linear  # with what the crawl's pages have shown
    section: float  # log-odds on top of those, where the page's folders name the whole topic
    final: Linear  # with the page's folder and the pages that link to it
    links: Linear


def log_odds(weights: Linear, features: Mapping[str, Any]) -> Any:
    """For features that are numbers, or arrays of them."""
    terms = (weight * features[name] for name, weight in weights.items() if name != "bias")
    return sum(terms, weights["bias"])


@cache
def load_weights(with_model: bool) -> Weights:
    text = files(__package__).joinpath("weights.json").read_bytes()
    return json.decode(text, type=dict[str, Weights])["model" if with_model else "default"]
