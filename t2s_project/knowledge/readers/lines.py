"""Seed and query files."""

from pathlib import Path

from t2s_project.knowledge.readers.source import read_source


def read_seeds(path: Path) -> list[str]:
    """The URLs of a seed file, each once, in order."""
    return list(dict.fromkeys(line.strip() for _, line in read_source(path).lines()))


def read_queries(path: Path) -> list[tuple[str, str]]:
    """The (id, text) pairs of a file of `id<TAB>text` lines."""
    source = read_source(path)
    queries = []
    for number, line in source.lines():
        key, tab, text = line.partition("\t")
        if not tab:
            raise source.error("expected id<TAB>text", number)
        queries.append((key.strip(), text.strip()))
    return queries
