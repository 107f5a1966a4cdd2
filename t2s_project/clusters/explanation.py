"""Why a stored page is in its cluster: by its class, by a grown cluster's name or by the user."""

from collections.abc import Iterator

from t2s_project.clusters.grounds import reason
from t2s_project.clusters.strays import Pruning
from t2s_project.scoring.filing.explanation import Explanation
from t2s_project.scoring.filing.features import Features, gist
from t2s_project.scoring.filing.filer import Filer
from t2s_project.store.model import Page
from t2s_project.store.results import Results, load_divisions
from t2s_project.store.store import Store
from t2s_project.text.terms import PageTerms


def explain_filing(store: Store, page: Page, terms: PageTerms, filer: Filer) -> Explanation:
    """The filer takes every placement for its own work, so where it was another's, say that."""
    match, placement = filer.match(terms), page.placement
    alone = filer.place(terms, match).path
    own = f"Its own terms point to {'/'.join(alone)}"
    if store.correction(page).path:
        return Explanation((), (f"You put it here, so its scores had no say. {own}.",))
    why, pruning = filer.explain(terms, match, placement), Results(store, page.crawl).load(Pruning)
    notes = why.notes
    if notes and pruning and page.on_topic and pruning.lifted(alone) == placement.class_path:
        notes = (f"{own}, where the crawl has too few pages for a cluster.",)
    if _is_users(store, page):
        notes = ()
    return Explanation(why.levels, (*notes, *why_grown(store, page, terms)))


def why_grown(store: Store, page: Page, terms: PageTerms) -> Iterator[str]:
    """A sentence for each level of its cluster that is not in the taxonomy, or one for a move."""
    path = page.placement.path
    if store.correction(page).path:
        yield f"You put it in “{path[-1]}”."
        return
    if not page.placement.grown:
        return
    if _is_users(store, page):
        yield "It is like the pages that you moved to this cluster."
        return
    clusters = {c.path: c for d in load_divisions(store, page.crawl) for c in d.clusters}
    labels = terms.labels.sections + terms.labels.tags
    own = Features(terms.language, {}, {}, 0, b"", b"", gist(terms).packed(), terms.kind, labels)
    for depth in range(len(page.placement.class_path) + 1, len(path) + 1):
        cluster = clusters.get(path[:depth])
        if cluster is None and depth == 1:
            why = "it is on topic, and the query matches no class of the taxonomy"
        elif cluster and cluster.grounds:
            why = reason(cluster.grounds, page.url, page.title, own)
        else:
            why = ""
        named = " The judge has named that cluster." if cluster and cluster.by_model else ""
        yield f"It is in “{path[depth - 1]}” because {why or 'it is like the pages there'}.{named}"


def _is_users(store: Store, page: Page) -> bool:
    """Whether its cluster is one that the user has made."""
    placement = page.placement
    return bool(placement.grown) and placement.path in store.class_examples(page.crawl).values()
