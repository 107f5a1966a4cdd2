"""A crawl's engines on one node: those of the shared plan, with this node's secrets."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from t2s_project.engines.base import Engine
from t2s_project.engines.protocol import HIDDEN, hidden_description, hidden_url
from t2s_project.engines.registry import choose_engines


class EngineChoice(NamedTuple):
    """--engine values, and the setting T2S_CUSTOM_ENGINES."""

    specs: Sequence[str] = ()
    custom: Mapping[str, object] = {}

    def hidden(self) -> "EngineChoice":
        """As Redis may hold it."""
        custom = {name: hidden_description(entry) for name, entry in self.custom.items()}
        return EngineChoice(tuple(map(hidden_url, self.specs)), custom)

    def completed(self, given: "EngineChoice") -> tuple["EngineChoice", list[str]]:
        """With the secrets that this node was given; and the engines that lack theirs."""
        whole = {hidden_url(spec): spec for spec in given.specs}
        custom = {
            name: given.custom.get(name, entry) if HIDDEN in str(entry) else entry
            for name, entry in self.custom.items()
        }
        specs, lacking = [], []
        for spec in (whole.get(spec, spec) for spec in self.specs):
            name = spec.partition("=")[0].strip()
            is_lacking = HIDDEN in f"{spec} {custom.get(name)}"
            lacking.append(name) if is_lacking else specs.append(spec)
        return EngineChoice(specs, custom), lacking

    def build(self, contact: str) -> list[Engine]:
        """With this node's keys. Raises InputError."""
        if not self.specs:
            return []
        specs, custom = self
        return choose_engines(specs, contact=contact or None, environ=os.environ, custom=custom)
