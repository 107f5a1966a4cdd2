"""The page record that `export`, `search` and `classify` print."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from t2s_project.engines.regions import region_of
from t2s_project.scoring.placement import Placement
from t2s_project.store.model import Page

DIGITS = 4


def public_record(
    page: Page, text: str | None = None, options: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """The record as JSON values, with no `text` unless given. `options` are the crawl's."""
    return {
        "url": page.url,
        "title": page.title,
        **({} if text is None else {"text": text}),
        "kind": page.kind,
        "language": page.language,
        "date": page.date,
        "canonical": page.canonical,
        "fetched_at": iso_time(page.fetched_at),
        "relevance": round(page.relevance, DIGITS),
        "on_topic": page.on_topic,
        **placement_record(page.placement),
        "found_via": page.found_via,
        "depth": page.depth,
        "duplicate_of": page.duplicate_of,
        "region": _region(page.url, options or {}),
        "seed_regions": list(page.seed_regions),
        "opt_outs": page.opt_outs.split(),
        "license": page.license,
        "sha256": None if text is None else sha256(text),
    }


def placement_record(placement: Placement) -> dict[str, Any]:
    """The fields of a page's record that say where it is filed."""
    scores = placement.scores
    return {
        "cluster": "/".join(placement.path),
        "cluster_path": list(placement.path),
        "scores": {name: _significant(getattr(scores, name)) for name in scores.__struct_fields__},
        "concepts": [
            {"iri": concept.iri, "label": concept.label, "score": _significant(concept.score)}
            for concept in placement.concepts
        ],
    }


def section_url(page: Page, anchor: str) -> str:
    return f"{page.url}#{quote(anchor, safe=':/')}" if anchor else page.url


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def iso_time(unix_time: float) -> str:
    """UTC, to the second.

    >>> iso_time(86400.5)
    '1970-01-02T00:00:00Z'
    """
    return datetime.fromtimestamp(unix_time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _region(url: str, options: Mapping[str, Any]) -> str | None:
    if not url.startswith(("http://", "https://")):
        return None
    return region_of(url, options.get("custom_regions") or {}, options.get("regions") or ())


def _significant(score: float) -> float:
    # The published ratios can be far below 0.0001, so fixed decimals would print them as 0.
    return float(f"{score:.{DIGITS}g}")
