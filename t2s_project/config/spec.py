"""Everything that a user says about the topic, as plain data."""

from typing import Literal

from msgspec import Struct

THRESHOLD = 0.5
Strategy = Literal["t2s", "paper", "bfs"]
Measure = Literal["single", "taxonomic", "relational", "total"]
Adaptation = Literal["ig", "rsi", "off"]


class TopicSpec(Struct, frozen=True, kw_only=True):
    """A topic before it is compiled. None leaves a choice to the default."""

    query: str
    language: str = "en"
    strategy: Strategy = "t2s"
    classes: tuple[str, ...] = ()  # --class
    concepts: tuple[str, ...] = ()  # --concept: IRIs or labels
    excluded_concepts: tuple[str, ...] = ()  # --exclude-concept
    measure: Measure | None = None
    threshold: float | None = None  # least relevance of an on-topic page
    adapt: Adaptation | None = None
    model: str | None = None  # a Hugging Face name or a folder
    literal: bool = False  # the query is read by its syntax alone, not as a sentence

    @property
    def cut_off(self) -> float:
        return THRESHOLD if self.threshold is None else self.threshold
