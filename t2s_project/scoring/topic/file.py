"""The topic as a TOML file that a person can edit.

It holds the query and the choices made for it, not the thousands of terms that follow from them.
Reading it compiles the query again and applies the differences.
"""

import json
import logging
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from t2s_project.config.spec import TopicSpec
from t2s_project.errors import InputError
from t2s_project.knowledge.model import Knowledge
from t2s_project.knowledge.readers.source import read_source
from t2s_project.scoring.topic.compile import assemble
from t2s_project.scoring.topic.model import Examples, Part, Source, Topic, less_terms
from t2s_project.scoring.topic.sources import sense_source
from t2s_project.scoring.topic.summary import top_terms
from t2s_project.scoring.topic.widener import Widener
from t2s_project.terminal import plain
from t2s_project.text.languages import check_language
from t2s_project.text.lexicon import load_lexicon

logger = logging.getLogger(__name__)
FORMAT = 2
TOP_LISTED = 25
LONGEST_FILE = 5_000_000
CONTEXT = "(context)"
_TABLES = {"sense": "senses", "class": "classes", "concept": "concepts"}
_HEADER = """\
# A T2S topic. Pass it to `t2s crawl --topic`, with the same --taxonomy and --ontology as before.
#
# Each part of the query has its senses, classes, concepts and top terms, weighted from 0 to 1.
# Delete a line to drop it, change its weight, or add a line. A term of weight 0 is dropped.
# A sense that you drop is ruled out: pages that use the word in that sense are off topic.
"""

_Weights = dict[str, Annotated[float, Meta(ge=0, le=1)]]


class _Choices(Struct, forbid_unknown_fields=True):
    senses: Annotated[_Weights, Meta(max_length=50)] = {}
    classes: Annotated[_Weights, Meta(max_length=50)] = {}
    concepts: Annotated[_Weights, Meta(max_length=200)] = {}
    terms: _Weights = {}


class _Category(Struct, forbid_unknown_fields=True):
    category: str
    phrases: list[str] = []
    terms: _Weights = {}


class _File(Struct, forbid_unknown_fields=True):
    topic: TopicSpec
    format: Annotated[int, Meta(le=FORMAT)] = 1
    listed: Annotated[int, Meta(ge=0)] = 0  # top terms written for each part, to tell deletions by
    parts: dict[str, _Choices] = {}
    wikipedia: _Category | None = None
    examples: Examples | None = None


def read_topic(path: Path, knowledge: Knowledge) -> Topic:
    """Raises InputError, naming the file."""
    text = read_source(path).text
    try:
        if len(text) > LONGEST_FILE:
            raise InputError(f"a topic file holds at most {LONGEST_FILE:,} characters")
        content = tomllib.loads(text)
        file = msgspec.convert(content, _File)
        if unknown := content["topic"].keys() - set(TopicSpec.__struct_fields__):
            raise InputError(f"[topic] has no option {min(unknown)!r}")
        if file.listed and file.format < FORMAT:
            from t2s_project.upgrade import upgrade_topic_file

            upgrade_topic_file(content, knowledge)
            file = msgspec.convert(content, _File)
        return _topic_of(file, knowledge)
    except (ValueError, RecursionError, msgspec.ValidationError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def _topic_of(file: _File, knowledge: Knowledge) -> Topic:
    widener = Widener(replace(file.topic, language=check_language(file.topic.language)), knowledge)
    space = file.wikipedia
    category = Source("wikipedia", space.category, names=space.terms) if space else None
    base = assemble(widener, category, file.examples, space.phrases if space else ())
    parts = _parts(base)
    for text, choices in file.parts.items():
        if text in parts:
            parts[text] = _edited(parts[text], choices, file.listed, widener)
        elif _words(text) <= _words(file.topic.query):  # another release grouped them otherwise
            logger.warning(
                "%r is no part of the query as it is read now: its tables are left out.", text
            )
        else:
            raise InputError(f"the query has no part {text!r}; delete that part's tables")
    rows = [
        tuple(replace(parts.get(part.text, part), pairs=part.pairs, role=part.role) for part in row)
        for row in base.alternatives
    ]
    tables = (choices.terms for text, choices in file.parts.items() if text in parts)
    added = [term for terms in tables for term, weight in terms.items() if weight]
    phrases, context = tuple(dict.fromkeys([*base.phrases, *added])), parts[CONTEXT].sources
    return replace(base, phrases=phrases, alternatives=tuple(rows), context=context).without()


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _parts(topic: Topic) -> dict[str, Part]:
    """The parts that are edited through their choices; a category's terms are all in the file."""
    parts = [part for row in topic.alternatives for part in row]
    found = {part.text: part for part in parts if part.sources[0].kind != "wikipedia"}
    return found | {CONTEXT: Part(CONTEXT, 1.0, topic.context)}


def _listed(part: Part, count: int, widener: Widener) -> dict[str, tuple[str, float]]:
    """The part's top terms by their spelling."""
    top = top_terms(part.sources, widener.analyzer, count)
    return {widener.analyzer.surface(term): (term, weight) for term, weight in top.items()}


def _edited(part: Part, choices: _Choices, count: int, widener: Widener) -> Part:
    old = {source.name: source for source in part.sources if source.kind in _TABLES}
    sources = [source for source in part.sources if source.kind not in _TABLES]
    settled = False
    for kind, table in _TABLES.items():
        for name, weight in getattr(choices, table).items():
            known = old.get(name)
            settled |= known is None or weight != round(known.weight, 2)
            if weight:
                sources.append(replace(known or named_source(kind, name, widener), weight=weight))
    listed = _listed(part, count, widener)
    changed = {term: 0.0 for text, (term, _) in listed.items() if text not in choices.terms}
    for text, weight in choices.terms.items():
        term, before = listed.get(text) or (widener.analyzer.term(text), None)
        if term and weight != before:
            changed[term] = weight
    sources = [less_terms(source, changed) for source in sources]
    if own := {term: weight for term, weight in changed.items() if weight}:
        sources.append(Source("terms", f"terms added to {part.text}", names=own))
    part = replace(part.keeping(sources), settled=settled)
    # A file that was written from nothing has deleted no sense by listing none.
    return part if count or choices.senses else replace(part, ruled_out=())


def named_source(kind: str, name: str, widener: Widener) -> Source:
    if kind == "class":
        classes = widener.general_classes if name in widener.general_classes else widener.classes
        return classes.source(classes.at(name))
    if kind == "concept":
        return widener.concepts.source(widener.concepts.find(name)[0], widener.spec.measure)
    if (sense := load_lexicon().sense(name)) is None:
        raise InputError(f"WordNet has no sense {name!r}")
    return sense_source(load_lexicon(), sense, 1.0)


def format_topic(topic: Topic, knowledge: Knowledge) -> str:
    """The text of the file from which `read_topic` makes this topic again."""
    widener = Widener(topic.spec, knowledge)
    category = next((source for source in topic.sources() if source.kind == "wikipedia"), None)
    base = assemble(widener, category, topic.examples, ())
    lines = [_HEADER, f"format = {FORMAT}"]
    lines += [f"listed = {TOP_LISTED}  # top terms written for each part; leave this as it is"]
    lines += _table("topic", {k: v for k, v in asdict(topic.spec).items() if v not in (None, ())})
    parts = _parts(topic)
    for text, before in _parts(base).items():
        after = parts[text].sources if text in parts else ()
        if before.sources or after:
            lines += _part_lines(before, after, widener)
    if category:
        phrases = [text for text in topic.phrases if text not in base.phrases]
        lines += _table("wikipedia", {"category": category.name, "phrases": phrases})
        lines += _table("wikipedia.terms", {t: round(w, 3) for t, w in category.names.items()})
    if examples := topic.examples:
        lines += _table("examples", {"liked": examples.liked, "unliked": examples.unliked})
        lines += _table("examples.weights", examples.weights)
    return "\n".join(lines) + "\n"


def _part_lines(before: Part, after: Sequence[Source], widener: Widener) -> Iterator[str]:
    prefix = f"parts.{_value(before.text)}"
    for kind, table in _TABLES.items():
        if found := [source for source in after if source.kind == kind]:
            yield f"\n[{prefix}.{table}]"
            for source in found:
                note = f"  # {plain(' '.join(source.note.split()))}" if source.note else ""
                yield f"{_value(source.name)} = {round(source.weight, 2)}{note}"
    yield from _table(f"{prefix}.terms", _term_weights(before, after, widener))


def _term_weights(before: Part, after: Sequence[Source], widener: Widener) -> dict[str, float]:
    """The top terms that remain, the other terms that were dropped, and those that were added."""
    kept, surface = {source.name for source in after}, widener.analyzer.surface
    left = {term for source in after for term in (*source.names, *source.cues)}
    gone = {t for s in before.sources if s.name in kept for t in (*s.names, *s.cues)} - left
    listed = _listed(before, TOP_LISTED, widener)
    weights = {text: weight for text, (term, weight) in listed.items() if term in left}
    weights |= {surface(term): 0.0 for term in sorted(gone) if surface(term) not in listed}
    return weights | {surface(t): w for s in after if s.kind == "terms" for t, w in s.names.items()}


def _table(name: str, values: Mapping[str, object]) -> list[str]:
    keys = (key if key.isascii() and key.isidentifier() else _value(key) for key in values)
    rows = (f"{key} = {_value(value)}" for key, value in zip(keys, values.values(), strict=True))
    return [f"\n[{name}]", *rows]


def _value(value: object) -> str:
    """JSON's strings, numbers and arrays are TOML's too."""
    return plain(json.dumps(value, ensure_ascii=False))
