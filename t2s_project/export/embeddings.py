"""The vectors of an export. Each is worked out once, and kept beside the index."""

from contextlib import suppress

from t2s_project.errors import InputError
from t2s_project.export.folder import Embeddings, FeedOptions
from t2s_project.page.passages import Passage
from t2s_project.search.semantic import ENGLISH, MULTILINGUAL, NO_MODEL, Models
from t2s_project.search.vectors import kept_vectors, page_vector
from t2s_project.store.database import StoreError
from t2s_project.store.model import Page
from t2s_project.store.store import Store
from t2s_project.text.embeddings import load_encoder
from t2s_project.text.vectors import Vectors

_NOTE = "embeddings"
_CHUNK_TOKENS = 256
_DIGITS = 6


def chosen_model(store: Store, crawl: str, named: str | None) -> str:
    """One for all the crawl's pages. It stays as the crawl grows, since readers keep vectors."""
    models = Models(named)
    if named == NO_MODEL:
        raise InputError("--embeddings needs a model. Leave it out for records without vectors.")
    if models.named not in ("", NO_MODEL):
        return models.named
    if kept := store.note(crawl, _NOTE):
        return kept.decode()
    models.named = ""
    name = MULTILINGUAL if MULTILINGUAL in models.wanted(store.language_counts(crawl)) else ENGLISH
    with suppress(StoreError):  # it is read-only
        store.save_note(crawl, _NOTE, name.encode())
    return name


def described(model: str) -> Embeddings | None:
    """Raises InputError if it cannot be had."""
    return Embeddings(model, load_encoder(model).dimensions) if model else None


def of_page(store: Store, page: Page, form: FeedOptions) -> list[float]:
    return _plain(page_vector(store, load_encoder(form.embeddings), page.id)[1])


def of_chunks(
    store: Store, page: Page, form: FeedOptions, chunks: list[Passage]
) -> list[list[float]]:
    """Each is read after the page's title and its nearest heading."""
    texts = [". ".join(dict.fromkeys([page.title, *c.headings[-1:], c.text])) for c in chunks]
    kind, stamp = (
        f"{form.text} {form.chunks} {form.link_targets}",
        store.stamped_text(page.id)[0],
    )
    encoder = load_encoder(form.embeddings)
    return [*map(_plain, kept_vectors(store, encoder, kind, page.id, stamp, texts, _CHUNK_TOKENS))]


def _plain(vector: Vectors) -> list[float]:
    return list(vector.astype(float).round(_DIGITS).tolist())
