"""Whether a grown cluster's name is true of a page, and why."""

from collections.abc import Sequence

import numpy as np

from t2s_project.clusters.kinds import kinds_of, senses_of, subjects
from t2s_project.clusters.phrases import Key, title_parts
from t2s_project.scoring.arrays import Floats, find
from t2s_project.scoring.filing.features import TERM, Features
from t2s_project.store.results import Grounds
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.terms import term_key, term_keys

# A phrase's prominence on a page, from 0 to 1. Each source closes its share of the gap to 1.
IN_TITLE, IN_OPENING, BY_USES = 0.6, 0.45, 0.8
HALF_USES = 5  # on a page of at most so many terms:
USUAL_LENGTH = 200
TOGETHER = 0.4  # a phrase has its rarest word's uses, times this for each further word
LEAST_PROMINENCE = 0.5  # for a page whose neighbours speak for it


def prominence(keys: Sequence[Key], pages: Sequence[Features]) -> Floats:
    """Phrases by pages, from the pages' stored terms."""
    return _prominence(*_uses(keys, pages))


def reason(grounds: Grounds, url: str, title: str, own: Features) -> str:
    """Why the name is true of the page, as a clause. Empty if it is not."""
    if grounds.folder and f"{url.partition('?')[0]}/".startswith(grounds.folder):
        return f"it lies in the site's folder {grounds.folder}"
    if url == grounds.chapter:
        return "it heads that section of its site"
    if term_key(url) in grounds.listed:
        return f"the site lists it at {grounds.chapter}"
    if grounds.phrase in own.labels:
        return f"the site labels it “{grounds.phrase}”"
    if not grounds.terms:
        return ""
    found = _uses([grounds.terms], [own])
    in_title, in_opening, _ = (part.item() for part in found)
    if in_title:
        return f"its title has “{grounds.phrase}”"
    senses = [load_lexicon().sense(grounds.kind)] if grounds.kind else senses_of(grounds.phrase)
    for part in (title_parts(title) or [""]) if own.language == "en" else ():
        for noun in subjects(part, own.kind):
            if noun != grounds.phrase and not kinds_of(noun).isdisjoint(senses):
                return f"WordNet has “{noun}” as a kind of “{grounds.phrase}”"
    if _prominence(*found).item() < LEAST_PROMINENCE:
        return ""
    return f"its {'opening has' if in_opening else 'text often has'} “{grounds.phrase}”"


def words_of(key: Key) -> list[str]:
    return "_".join(key).split("_")


def _prominence(in_title: Floats, in_opening: Floats, uses: Floats) -> Floats:
    gap = (1 - IN_TITLE * in_title) * (1 - IN_OPENING * in_opening)
    return np.asarray(1 - gap * (1 - BY_USES * uses / (uses + HALF_USES)))


def _uses(keys: Sequence[Key], pages: Sequence[Features]) -> tuple[Floats, Floats, Floats]:
    """Whether all of a phrase's words are in the title, and in the opening; and its uses."""
    words = list(map(words_of, keys))
    sizes = np.array(list(map(len, words)))
    wanted, places = np.unique(term_keys([w for some in words for w in some]), return_inverse=True)
    bags = [page.terms for page in pages]
    terms = np.frombuffer(b"".join(bags), TERM)
    columns = np.arange(len(bags)).repeat([len(bag) // TERM.itemsize for bag in bags])
    lengths = np.bincount(columns, terms["count"], len(bags)).clip(USUAL_LENGTH)
    table = np.zeros((3, len(wanted) + 1, len(bags)), np.uint8)
    rows = find(wanted, terms["key"])
    table[:, rows, columns] = terms["opening"] % 3, terms["opening"] // 3, terms["count"]
    in_title, in_opening, uses = np.minimum.reduceat(table[:, places], sizes.cumsum() - sizes, 1)
    apart = np.where(in_title | in_opening, 1, TOGETHER ** (sizes[:, None] - 1))
    return in_title, in_opening, uses * apart * (USUAL_LENGTH / lengths) ** 0.7
