"""Distil the word vectors in t2s_project/text/data/vectors from two sentence transformers.

    apt-get install wordnet-base
    pip install sentence-transformers onnxruntime .      # in an environment of its own
    python -m tools.build_vectors --work FOLDER

FOLDER must hold the Translation-* files of Debian 12, from dists/bookworm/main/i18n on any mirror.

English vectors are fitted so that the sum of a text's terms points where the English teacher puts
that text. The texts are WordNet's glosses and Debian's package descriptions. A word of another
language starts at the English words that the multilingual teacher puts nearest to it, and is
then fitted in the same way on the translated descriptions. It takes an hour on two cores.

After a change to a few terms, `--new` takes minutes and needs no Translation files. It keeps the
vectors of the terms that remain, and starts each new one at its nearest English words.

We distil our own because ready-made tables rank pages less well, and the best of them
(wordllama) is derived from Llama 2 and so bound by its licence.
"""

import argparse
import bz2
import hashlib
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import wordfreq
from huggingface_hub import hf_hub_download
from msgspec import msgpack
from numpy.typing import NDArray
from onnxruntime import InferenceSession, SessionOptions
from scipy.cluster.vq import kmeans2, vq
from scipy.sparse import csr_array, diags_array
from sentence_transformers import SentenceTransformer
from transformers import AutoTokenizer

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.text import vectors
from t2s_project.text.lexicon import load_lexicon
from t2s_project.text.stemming import stemming_for
from t2s_project.text.vectors import DIMENSIONS, LENGTH_UNIT, SLICES, VectorFile, Vectors, unit

DATA = Path(vectors.__file__).parent / "data" / "vectors"
ENGLISH_TEACHER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# For each language: how many of its commonest words, a frame that tells the teacher which
# language a word is in, and the name of its translation in Debian.
SOURCES = {
    "de": (55_000, "ein {}", "de"),
    "es": (50_000, "el {}", "es"),
    "fr": (45_000, "le {}", "fr"),
    "it": (35_000, "il {}", "it"),
    "pt": (35_000, "um {}", "pt_BR"),
    "nl": (22_000, "een {}", "nl"),
    "ru": (45_000, "{}", "ru"),
    "ja": (18_000, "{}", "ja"),
    "zh": (18_000, "{}", "zh_CN"),
}
ENGLISH_WORDS, PIVOT_WORDS = 120_000, 40_000
DESCRIPTION_WORDS = 45
RIDGE = 0.2  # how firmly a vector is held to where it started
SPREAD = 1.5  # the ridge evens lengths out, and this power spreads them again
NEIGHBOURS, NEIGHBOUR_FALL = 8, 0.05  # a neighbour counts 1/e for each such fall in its cosine
COMPANY = 500
TRANSLATED = 0.7  # the cosine of a sure translation; below it, an English spelling is preferred

analyzer = cache(Analyzer)


class Teacher:
    """A sentence transformer, whose answers are kept in a folder for the next run."""

    def __init__(self, name: str, work: Path) -> None:
        self._name, self._work = name, work

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors, less what they all share."""
        key = hashlib.sha256("\n".join([self._name, *texts]).encode()).hexdigest()[:16]
        if not (file := self._work / f"{key}.npy").exists():
            print(f"Encoding {len(texts):,} texts such as {texts[-1]!r}", flush=True)
            run = self._run_onnx if self._name == ENGLISH_TEACHER else self._run_torch
            np.save(file, run(list(texts)))
        found = np.load(file)
        return unit(found - found.mean(axis=0))

    def _run_torch(self, texts: list[str]) -> Vectors:
        return SentenceTransformer(self._name).encode(texts, batch_size=128)

    def _run_onnx(self, texts: list[str]) -> Vectors:
        """Five times as fast. Texts of one length run together, so none needs padding."""
        options = SessionOptions()
        options.intra_op_num_threads = 1
        session = InferenceSession(
            hf_hub_download(self._name, "onnx/model_quantized.onnx"), options
        )
        tokens = AutoTokenizer.from_pretrained(self._name)(texts, truncation=True).input_ids
        found = np.zeros((len(texts), 384), np.float32)
        ordered = sorted(range(len(texts)), key=lambda row: len(tokens[row]))
        for _, group in groupby(ordered, lambda row: len(tokens[row])):
            while rows := list(islice(group, 64)):
                ids = np.array([tokens[row] for row in rows])
                given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
                found[rows] = session.run(None, given)[0].mean(axis=1)
        return unit(found)


def common_words(language: str, count: int) -> dict[str, str]:
    """The terms of the commonest words, each with its commonest spelling."""
    spellings: dict[str, str] = {}
    for word in wordfreq.top_n_list(language, count):
        if (term := analyzer().term(word, language)) in analyzer().terms(word, language):
            spellings.setdefault(term, word)
    return spellings


def english_words() -> dict[str, str]:
    """The common words, and WordNet's others. A phrase must be made of common words."""
    spellings, lexicon = common_words("en", ENGLISH_WORDS), load_lexicon()
    known = {*spellings, "of", "the", "and"}
    for term in filter(None, lexicon.all_terms):
        if "_" not in term or (term.count("_") < 3 and known.issuperset(term.split("_"))):
            spellings.setdefault(term, lexicon.surface(term) or term)
    return spellings


@cache
def pivot_words() -> dict[str, str]:
    """The English dictionary words that other words are placed by."""
    common = common_words("en", PIVOT_WORDS)
    return {term: word for term, word in common.items() if load_lexicon().surface(term)}


def glosses(wordnet: Path) -> Iterator[str]:
    """Each sense's words and its definition; wndb(5WN) has the format."""
    for part in ("noun", "verb", "adj"):
        for line in (wordnet / f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):
                head, _, gloss = line.partition("|")
                fields = head.split()
                words = ", ".join(fields[4 : 4 + 2 * int(fields[3], 16) : 2])
                words = re.sub(r"\(\w+\)", "", words).replace("_", " ")
                yield words + ":" + gloss.partition('; "')[0].rstrip()


def descriptions(name: str, work: Path) -> dict[str, str]:
    """The openings of Debian's package descriptions, by the checksum of the English one."""
    ending, reader = (".xz", lzma) if name == "en" else (".bz2", bz2)
    file = work / f"Translation-{name}{ending}"
    text = reader.decompress(file.read_bytes()).decode(errors="replace")
    entries = re.findall(r"Description-md5: (\w+)\nDescription-\w+: (.*)\n((?: .*\n)*)", text)
    return {
        checksum: " ".join(f"{summary}. {body}".split()[:DESCRIPTION_WORDS])
        for checksum, summary, body in entries
    }


def count_terms(texts: Sequence[str], terms: Sequence[str], language: str) -> csr_array:
    """A row for each text, with the root of each term's count."""
    numbers = {term: number for number, term in enumerate(terms)}
    cells = Counter(
        (row, numbers[term])
        for row, text in enumerate(texts)
        for term in analyzer().terms(text, language)
        if term in numbers
    )
    weights = np.sqrt(np.array(list(cells.values()), np.float32))
    return csr_array((weights, tuple(np.array(list(cells)).T)), shape=(len(texts), len(terms)))


def fit(start: Vectors, counts: csr_array, targets: Vectors) -> Vectors:
    """Turn the texts' sums toward their targets: three Gauss-Newton steps on the cosine."""
    fitted, used = start.copy(), counts.sum(axis=1) > 0
    counts, targets = counts[used], targets[used]
    for _ in range(3):
        sums = counts @ fitted
        scaled = diags_array(1 / np.linalg.norm(sums, axis=1).clip(1e-3)) @ counts
        sums = unit(sums)
        missed = targets - sums * (sums * targets).sum(axis=1, keepdims=True)
        fitted += solve_ridge(scaled, scaled.T @ missed - RIDGE * (fitted - start))
    return fitted


def solve_ridge(rows: csr_array, wanted: Vectors) -> Vectors:
    """x in (rows' rows + RIDGE) x = wanted, for all columns at once, by conjugate gradients."""
    diagonal = (rows.multiply(rows).sum(axis=0) + RIDGE).astype(np.float32)[:, None]
    found, residual, direction = np.zeros_like(wanted), wanted, wanted / diagonal
    size = (residual * direction).sum()
    for _ in range(8):
        image = rows.T @ (rows @ direction) + RIDGE * direction
        step = size / (direction * image).sum()
        found, residual = found + step * direction, residual - step * image
        former, size = size, (residual * residual / diagonal).sum()
        direction = residual / diagonal + size / former * direction
    return found


def importance(terms: Sequence[str], language: str) -> Vectors:
    """The lengths that vectors start with: common words count for less."""
    return np.array([[min(analyzer().rarity(term, language) / 5, 1)] for term in terms], np.float32)


def translate(
    words: dict[str, str], language: str, teacher: Teacher, english: dict[str, Vectors]
) -> dict[str, Vectors]:
    """Each term at the mean of its nearest English dictionary words."""
    pivots = pivot_words()
    pivot_places = teacher.encode(list(pivots.values()))[[term in english for term in pivots]]
    pivot_vectors = np.array([english[term] for term in pivots if term in english])
    spellings = (word.capitalize() if language == "de" else word for word in words.values())
    frame = SOURCES[language][1] if language in SOURCES else "{}"
    places = teacher.encode(list(map(frame.format, spellings)))
    found = {}
    for (term, word), place in zip(words.items(), places, strict=True):
        cosines = pivot_places @ place
        nearest = np.argpartition(-cosines, NEIGHBOURS)[:NEIGHBOURS]
        best, own = cosines.max(), english.get(analyzer().term(word))
        if best < TRANSLATED and own is not None:
            found[term] = own * importance([term], language)[0]
        else:
            weights = np.exp((cosines[nearest] - best) / NEIGHBOUR_FALL)
            length = weights @ np.linalg.norm(pivot_vectors[nearest], axis=1) / weights.sum()
            sureness = min(best / TRANSLATED, 1)
            found[term] = unit(weights @ pivot_vectors[nearest]) * length * sureness
    return found


def reduction(english: Vectors) -> Vectors:
    """The principal axes, half whitened."""
    variances, axes = np.linalg.eigh(unit(english).T @ unit(english))
    return axes[:, -DIMENSIONS:] * variances[-DIMENSIONS:] ** -0.25


def write(tables: dict[str, dict[str, Vectors]]) -> None:
    """Product quantisation (Jégou, Douze and Schmid, 2011), after a rotation that evens it out."""
    english, chance = np.array(list(tables["en"].values())), np.random.default_rng(0)
    turn = reduction(english) @ np.linalg.qr(chance.normal(size=(DIMENSIONS, DIMENSIONS)))[0]
    sample = np.split(unit(english[::3] @ turn), SLICES, axis=1)
    centroids = [kmeans2(part, 256, 15, minit="points", seed=0)[0] for part in sample]
    DATA.mkdir(exist_ok=True)
    # A centroid is shorter than the slices that it stands for, so all are lengthened again.
    kept = np.sqrt(
        sum(
            (c[vq(part, c)[0]] ** 2).sum(1).mean()
            for part, c in zip(sample, centroids, strict=True)
        )
    )
    (DATA / "centroids.bin").write_bytes((np.concatenate(centroids) / kept).astype("<f4").tobytes())
    for language, table in tables.items():
        found = np.array(list(table.values()))
        lengths = np.linalg.norm(found, axis=1, keepdims=True) ** SPREAD
        rows = quantise(unit(found @ turn) * lengths, centroids)
        save_rows(language, dict(zip(table, rows, strict=True)))


def quantise(found: Vectors, centroids: Sequence[Vectors]) -> NDArray[np.uint8]:
    slices = zip(np.split(unit(found), SLICES, axis=1), centroids, strict=True)
    lengths = np.rint(LENGTH_UNIT * np.linalg.norm(found, axis=1)).clip(1, 255)
    return np.column_stack([*(vq(*pair)[0] for pair in slices), lengths]).astype(np.uint8)


def save_rows(language: str, rows: dict[str, NDArray[np.uint8]]) -> None:
    table = VectorFile(
        zlib.compress("\n".join(rows).encode(), 9), np.array([*rows.values()]).tobytes()
    )
    (DATA / f"{language}.bin").write_bytes(msgpack.encode(table))


def kept_rows(language: str, again: Container[str]) -> dict[str, NDArray[np.uint8]]:
    """Not those of the stems that were fitted on words which now have other terms."""
    if language != "en":
        stemming = stemming_for(language)
        again = set(map(stemming.snowball_stem, stemming.exceptions))
    table = msgpack.decode((DATA / f"{language}.bin").read_bytes(), type=VectorFile)
    rows = np.frombuffer(table.rows, np.uint8).reshape(-1, SLICES + 1)
    terms = zlib.decompress(table.terms).decode().split()
    return {term: row for term, row in zip(terms, rows, strict=True) if term not in again}


def add_new(work: Path, again: Container[str]) -> None:
    centroids = np.fromfile(DATA / "centroids.bin", "<f4").reshape(SLICES, 256, -1)
    english = {
        term: centroids[range(SLICES), row[:-1]].ravel() * row[-1] / LENGTH_UNIT
        for term, row in kept_rows("en", again).items()
    }
    for language in vectors.LANGUAGES:
        is_english, rows = language == "en", kept_rows(language, again)
        words = english_words() if is_english else common_words(language, SOURCES[language][0])
        if new := {term: word for term, word in words.items() if term not in rows}:
            teacher = Teacher(ENGLISH_TEACHER if is_english else MULTILINGUAL_TEACHER, work)
            # The teacher takes off what its texts share, so a few new words need company.
            company = dict(islice(words.items(), 0, None, len(words) // COMPANY))
            found = translate(new | company, language, teacher, english)
            rows |= zip(
                new, quantise(np.array([found[term] for term in new]), centroids), strict=True
            )
            save_rows(language, {term: rows[term] for term in words})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="inputs, and a cache")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--new", nargs="*", metavar="TERM", help="and these English terms again")
    options = parser.parse_args()
    if options.new is not None:
        return add_new(options.work, options.new)
    teacher = Teacher(ENGLISH_TEACHER, options.work)
    words, described = english_words(), descriptions("en", options.work)
    # The packages of one source often share all but their first line.
    openings = {key: text.partition(". ")[2][:60] for key, text in described.items()}
    firsts = {opening: key for key, opening in reversed(openings.items())}
    texts = [*(described[key] for key in firsts.values()), *glosses(options.wordnet)]
    targets = teacher.encode(texts)
    start = teacher.encode(list(words.values())) * importance(list(words), "en")
    fitted = fit(start, count_terms(texts, list(words), "en"), targets)
    tables = {"en": dict(zip(words, fitted, strict=True))}
    meanings = dict(zip(firsts.values(), targets, strict=False))
    for language, (count, _, name) in SOURCES.items():
        table = translate(
            common_words(language, count),
            language,
            Teacher(MULTILINGUAL_TEACHER, options.work),
            tables["en"],
        )
        known = {k: text for k, text in descriptions(name, options.work).items() if k in meanings}
        counts = count_terms(list(known.values()), list(table), language)
        fitted = fit(np.array(list(table.values())), counts, np.array([*map(meanings.get, known)]))
        tables[language] = dict(zip(table, fitted, strict=True))
    return write(tables)


if __name__ == "__main__":
    main()
