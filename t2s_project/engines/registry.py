"""From --engine values to engines."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from t2s_project.engines.base import Engine
from t2s_project.engines.custom import CustomEngine, OpenSearch, SearXNG, YaCy, read_description
from t2s_project.engines.web import (
    Arxiv,
    Brave,
    DuckDuckGo,
    EuropePMC,
    Marginalia,
    Mojeek,
    Mwmbl,
    OpenAlex,
    Serper,
)
from t2s_project.engines.wikipedia import Wikipedia
from t2s_project.errors import Advice, InputError
from t2s_project.page.urls import canonical_url

_DEFAULT = (Wikipedia, DuckDuckGo, Mwmbl, OpenAlex)
_ON_REQUEST = (Brave, Mojeek, Serper, Marginalia, EuropePMC, Arxiv, SearXNG, YaCy, OpenSearch)
BUILT_IN: dict[str, type[Engine]] = {e.name: e for e in (*_DEFAULT, *_ON_REQUEST)}
DEFAULT_NAMES = tuple(engine.name for engine in _DEFAULT)

_NONE: Mapping[str, object] = MappingProxyType({})


def choose_engines(
    specs: Sequence[str],
    *,
    contact: str | None,
    environ: Mapping[str, str],
    custom: Mapping[str, object] = _NONE,
) -> list[Engine]:
    """The engines for NAME and NAME=URL values. No value, or "default", means the defaults.

    Only a named engine gets its key: calls with it may be charged for, and it may be in the
    environment for another program.
    """
    keys: dict[tuple[str, str | None], Mapping[str, str]] = {}
    for spec in specs or ["default"]:
        name, equals, url = (part.strip() for part in spec.partition("="))
        if name.lower() == "default" and not equals:
            for default in DEFAULT_NAMES:
                keys.setdefault((default, None), {})
        else:
            keys[name if name in custom else name.lower(), url if equals else None] = environ
    engines = []
    uses: Counter[str] = Counter()
    for (name, address), variables in keys.items():
        engine = _build(name, address, contact, variables, custom)
        if lack := what_is_missing(engine):
            raise InputError(Advice("the engine {} needs {}", name, lack))
        uses[name] += 1
        engine.name = name if uses[name] == 1 else f"{name}-{uses[name]}"
        engines.append(engine)
    return engines


def all_engines(
    *, contact: str | None, environ: Mapping[str, str], custom: Mapping[str, object] = _NONE
) -> list[Engine]:
    """Every known engine, whether or not it has what it needs."""
    names = dict.fromkeys([*BUILT_IN, *custom])
    return [_build(name, None, contact, environ, custom) for name in names]


def what_is_missing(engine: Engine) -> str | None:
    """What the user must supply before the engine can be asked."""
    if not engine.url:
        return Advice("a URL: {cli_only}{}=URL", engine.name, cli_only="--engine ")
    if engine.needs_key and not engine.key:
        return f"a key in the environment variable {engine.key_variable}"
    return None


def _build(
    name: str,
    url: str | None,
    contact: str | None,
    environ: Mapping[str, str],
    custom: Mapping[str, object],
) -> Engine:
    if name not in custom and name not in BUILT_IN:
        # A bare URL may hold a password, so only what looks like a name is repeated.
        shown = f" {name!r}" if re.fullmatch(r"[\w, -]{0,40}", name) else ""
        known = ", ".join([*BUILT_IN, *custom])
        raise InputError(f"unknown engine{shown}: give NAME or NAME=URL, with one of {known}")
    if url is not None and not _is_address(url):
        advice = "{cli_only}{}=URL needs a valid http:// or https:// URL"
        raise InputError(Advice(advice, name, cli_only="--engine "))
    if name in custom:
        described = read_description(name, custom[name])
        return CustomEngine(name, described, url, _key(described.key, environ))
    return BUILT_IN[name](url, _key(BUILT_IN[name].key_variable, environ), contact)


def _is_address(url: str) -> bool:
    shape = re.match(
        r"(?i)https?://([^/?#\s\[\]]*@)?([^/?#\s\[\]{}]+|\[[\w:.]+\](:\d+)?)([/?#]|$)", url
    )
    return bool(shape) and url.isprintable() and canonical_url(url) is not None


def _key(variable: str | None, environ: Mapping[str, str]) -> str:
    key = environ.get(variable, "").strip() if variable else ""
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{variable} holds characters that no key has")
    return "" if (variable, key) == (Marginalia.key_variable, "public") else key
