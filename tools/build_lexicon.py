"""Compile WordNet 3.0 into t2s_project/text/data/wordnet.bin.

    apt-get install wordnet-base
    python -m tools.build_lexicon

The same WordNet and the same libraries give the same bytes.
"""

import argparse
import shutil
import tempfile
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, get_args

import nltk
import numpy as np
from msgspec import msgpack
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from t2s_project.text.lexicon import Relation, WordNetTables
from tools.word_families import Entry, Families

DATA = Path(__file__).resolve().parents[1] / "t2s_project" / "text" / "data"

# lexnames(5WN): NLTK's reader needs this file, and Debian leaves it out.
CATEGORIES = """adj.all adj.pert adv.all noun.Tops noun.act noun.animal noun.artifact noun.attribute
noun.body noun.cognition noun.communication noun.event noun.feeling noun.food noun.group
noun.location noun.motive noun.object noun.person noun.phenomenon noun.plant noun.possession
noun.process noun.quantity noun.relation noun.shape noun.state noun.substance noun.time verb.body
verb.change verb.cognition verb.communication verb.competition verb.consumption verb.contact
verb.creation verb.emotion verb.motion verb.perception verb.possession verb.social verb.stative
verb.weather adj.ppl""".split()

SENSE_POINTERS = {
    "hypernym": ["hypernyms"],
    "hyponym": ["hyponyms"],
    "instance_of": ["instance_hypernyms"],
    "instance": ["instance_hyponyms"],
    "topic": ["topic_domains"],
    "topic_member": ["in_topic_domains"],
    "region": ["region_domains"],
    "region_member": ["in_region_domains"],
    "meronym": ["part_meronyms", "member_meronyms", "substance_meronyms"],
    "holonym": ["part_holonyms", "member_holonyms", "substance_holonyms"],
    "similar": ["similar_tos"],
}
LEMMA_POINTERS = {
    "derivation": "derivationally_related_forms",
    "pertainym": "pertainyms",
    "topic": "topic_domains",
    "topic_member": "in_topic_domains",
}
RELATIONS: list[str] = list(get_args(Relation))


class Reader(WordNetCorpusReader):  # type: ignore[misc]
    def map_wn(self, version: str = "wordnet") -> None:
        """Skip the mapping between versions, which wants NLTK's own download."""


def open_wordnet(source: Path, scratch: Path) -> Reader:
    """NLTK reads only under its data paths, so the files are copied to one."""
    root = scratch / "wordnet"
    shutil.copytree(source, root)
    (root / "lexnames").write_text("".join(f"{i} {name} 0\n" for i, name in enumerate(CATEGORIES)))
    nltk.data.path.append(str(scratch))
    with warnings.catch_warnings(action="ignore"):
        return Reader(str(root), None)


def spelling(name: str) -> str:
    return name.lower().replace("_", " ")


def read_counts(source: Path) -> dict[str, int]:
    """Uses by sense key. NLTK's own look-up searches the file anew for each lemma."""
    rows = map(str.split, (source / "cntlist.rev").read_text().splitlines())
    return {key.replace("(a)", "").replace("(p)", ""): int(count) for key, _, count in rows}


def read_entries(
    wordnet: Reader, numbers: dict[Any, int], counts: dict[str, int]
) -> dict[str, list[Entry]]:
    """Each word's senses: nouns, verbs, adjectives, adverbs, each in rank order."""
    words = {}
    for name in wordnet.all_lemma_names():
        entries: list[Entry] = []
        for part in "nvar":
            found = dict.fromkeys(lemma.synset() for lemma in wordnet.lemmas(name, part))
            for rank, sense in enumerate(found, 1):
                lemmas = [lemma for lemma in sense.lemmas() if lemma.name().lower() == name]
                count = max(counts.get(lemma.key(), 0) for lemma in lemmas)
                entries.append(Entry(numbers[sense], part, rank, count, kin_of(lemmas, numbers)))
        words[spelling(name)] = entries
    return dict(sorted(words.items()))


def kin_of(lemmas: Sequence[Any], numbers: dict[Any, int]) -> frozenset[tuple[str, int]]:
    """The words and senses that these are derived from or give rise to."""
    related = (lemma.derivationally_related_forms() + lemma.pertainyms() for lemma in lemmas)
    return frozenset(
        (spelling(other.name()), numbers[other.synset()]) for other in chain.from_iterable(related)
    )


def read_irregular(wordnet: Reader) -> Iterator[tuple[str, str, str]]:
    for part, name in ("n", "noun"), ("v", "verb"), ("a", "adj"):
        rows = map(str.split, wordnet.raw(f"{name}.exc").splitlines())
        for form, lemmas in sorted({form: lemmas for form, *lemmas in rows}.items()):
            for lemma in lemmas:
                yield spelling(form), spelling(lemma), part


def read_pointers(senses: Sequence[Any], numbers: dict[Any, int]) -> list[list[tuple[int, int]]]:
    """Each sense's (relation, target) pairs. WordNet has no way back from a pertainym: add it."""
    pointers: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for number, sense in enumerate(senses):
        for relation, target in pointers_of(sense):
            pointers[number].add((RELATIONS.index(relation), numbers[target]))
            if relation == "pertainym":
                pointers[numbers[target]].add((RELATIONS.index("pertaining"), number))
    return [sorted(pointers[number]) for number in range(len(senses))]


def pointers_of(sense: Any) -> Iterator[tuple[str, Any]]:
    for relation, methods in SENSE_POINTERS.items():
        for method in methods:
            yield from ((relation, target) for target in getattr(sense, method)())
    for relation, method in LEMMA_POINTERS.items():
        for lemma in sense.lemmas():
            yield from ((relation, target.synset()) for target in getattr(lemma, method)())


def pack_numbers(numbers: Iterable[int]) -> memoryview:
    return np.fromiter(numbers, "<u4").data


def starts(rows: Iterable[Sized]) -> memoryview:
    return pack_numbers(accumulate(map(len, rows), initial=0))


def category_of(sense: Any) -> int:
    name: str = sense.lemma_names()[0]
    return CATEGORIES.index(sense.lexname()) + 128 * (name != name.lower())


def heads_of(terms: Iterable[str]) -> dict[str, tuple[int, int]]:
    heads: dict[str, tuple[int, int]] = {}
    for row, term in enumerate(terms):
        head, _, rest = term.partition("_")
        if rest:
            heads[head] = heads.get(head, (row, row))[0], row + 1
    return heads


def compile_tables(wordnet: Reader, counts: dict[str, int]) -> WordNetTables:
    senses = [sense for part in "nvar" for sense in wordnet.all_synsets(part)]
    numbers = {sense: number for number, sense in enumerate(senses)}
    words = read_entries(wordnet, numbers, counts)
    rows = {word: row for row, word in enumerate(words)}
    families = Families(words, read_irregular(wordnet))
    terms = families.spellings()
    term_rows = {word: row for row, spellings in enumerate(terms.values()) for word in spellings}
    lemmas = [list(dict.fromkeys(map(spelling, sense.lemma_names()))) for sense in senses]
    uses = [families.use(word, number) for number, names in enumerate(lemmas) for word in names]
    pointers = read_pointers(senses, numbers)
    return WordNetTables(
        words="\n".join(words),
        word_terms=pack_numbers(term_rows[word] for word in words),
        word_starts=starts(words.values()),
        word_senses=pack_numbers(entry.sense for row in words.values() for entry in row),
        word_counts=pack_numbers(entry.uses for row in words.values() for entry in row),
        sense_starts=starts(lemmas),
        sense_words=pack_numbers(rows[word] for names in lemmas for word in names),
        sense_shares=bytes(max(1, round(255 * share)) for _, share in uses),
        sense_ranks=bytes(rank for rank, _ in uses),
        pointer_starts=starts(pointers),
        pointer_targets=pack_numbers(target for row in pointers for _, target in row),
        pointer_kinds=bytes(kind for row in pointers for kind, _ in row),
        relations=RELATIONS,
        sense_categories=bytes(map(category_of, senses)),
        categories=CATEGORIES,
        irregular=families.irregular,
        odd_forms=families.odd_forms(),
        terms="\n".join(terms),
        term_starts=starts(terms.values()),
        term_words=pack_numbers(rows[word] for spellings in terms.values() for word in spellings),
        heads=heads_of(terms),
    )


def licence_of(source: Path) -> str:
    """The notice at the head of each data file, without its line numbers."""
    with (source / "data.adv").open() as lines:
        numbered = [line for line in lines if line.startswith("  ")]
    return "".join(line.strip().partition(" ")[2].strip() + "\n" for line in numbered)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compile WordNet 3.0 into the shipped lexicon.")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"), metavar="DIR")
    parser.add_argument("--out", type=Path, default=DATA, metavar="DIR")
    args = parser.parse_args()
    if not (args.wordnet / "data.noun").is_file():
        parser.error(f"no WordNet in {args.wordnet}: install wordnet-base, or give --wordnet")
    with tempfile.TemporaryDirectory() as scratch:
        wordnet = open_wordnet(args.wordnet, Path(scratch))
        tables = compile_tables(wordnet, read_counts(args.wordnet))
    packed = zlib.compress(msgpack.encode(tables), 9)
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "wordnet.bin").write_bytes(packed)
    (args.out / "WORDNET-LICENSE.txt").write_text(licence_of(args.wordnet))
    print(f"{args.out / 'wordnet.bin'}: {len(packed):,} bytes")


if __name__ == "__main__":
    main()
