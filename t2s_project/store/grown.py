"""The clusters that have grown from a crawl's pages, as the final filing last left them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct, msgpack

if TYPE_CHECKING:
    from t2s_project.store.store import Store

_NOTE = "grown"


class TypicalPage(Struct, frozen=True):
    url: str
    title: str


class GrownCluster(Struct, frozen=True):
    """What a cluster is about."""

    path: tuple[str, ...]
    key_phrases: tuple[str, ...]
    typical_pages: tuple[TypicalPage, ...]


class Member(Struct, frozen=True, array_like=True):
    """A page that clusters were found in."""

    path: tuple[str, ...]
    signature: int  # pages about the same have nearly the same bits


class Division(Struct, frozen=True):
    """How the on-topic pages of one class were divided, or its off-topic ones."""

    source: tuple[str, ...]
    on_topic: bool
    members: dict[int, Member]  # by the hash of the URL
    clusters: tuple[GrownCluster, ...]

    @property
    def paths(self) -> set[tuple[str, ...]]:
        return {cluster.path for cluster in self.clusters}


def load_divisions(store: Store, crawl: str) -> list[Division]:
    return store.noted(crawl, _NOTE, list[Division])


def has_divisions(store: Store, crawl: str) -> bool:
    """Whether any were ever saved, if only none. A crawl as 0.1.0 has left it has no such note."""
    return bool(store.note(crawl, _NOTE))


def save_divisions(store: Store, crawl: str, divisions: list[Division]) -> None:
    store.save_note(crawl, _NOTE, msgpack.encode(divisions))


def grown_clusters(store: Store, crawl: str) -> dict[tuple[str, ...], GrownCluster]:
    """By path. A typical page that has since left its cluster or the feeds is not listed."""

    def current(cluster: GrownCluster, on_topic: bool) -> GrownCluster:
        stored = (store.find(crawl, typical.url) for typical in cluster.typical_pages)
        pages = tuple(
            TypicalPage(page.url, page.title)
            for page in stored
            if page and not page.gone_at and (page.on_topic or not on_topic)
            if page.placement.path[: len(cluster.path)] == cluster.path
        )
        return GrownCluster(cluster.path, cluster.key_phrases, pages)

    divisions = load_divisions(store, crawl)
    return {c.path: current(c, d.on_topic) for d in divisions for c in d.clusters}
