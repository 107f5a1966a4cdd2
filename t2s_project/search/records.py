"""A hit as JSON values."""

from typing import Any

from msgspec import to_builtins

from t2s_project.search.model import Hit
from t2s_project.store.store import Store
from t2s_project.store.view import public_record


def hit_record(store: Store, hit: Hit, rank: int) -> dict[str, Any]:
    """The page record, with a snippet and the score in place of the text."""
    found = {"snippet": hit.snippet.text, "score": round(hit.score, 6), "rank": rank}
    found |= {"crawl": hit.page.crawl, "duplicates": hit.duplicates}
    if extra := store.extra(hit.page.id):
        found["extra"] = to_builtins(extra, enc_hook=str)
    if hit.explanation:
        found["explanation"] = to_builtins(hit.explanation)
    return public_record(hit.page, options=store.options(hit.page.crawl)) | found
