"""T2S from Python: classify texts, judge pages, search or read a store. See docs/python.md."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from os import PathLike
from typing import Any, Self

from t2s_project.errors import InputError, T2SError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.page.document import Document
from t2s_project.paths import local_path
from t2s_project.scoring.filing.filer import Filer
from t2s_project.service import corpus
from t2s_project.service.portable import Topic
from t2s_project.terminal import plain
from t2s_project.text.embeddings import load_encoder
from t2s_project.text.languages import check_language

__all__ = [
    "Classifier",
    "Corpus",
    "InputError",
    "T2SError",
    "Topic",
    "classify",
    "embed",
    "open_store",
]

File = str | PathLike[str]
Record = dict[str, Any]


class Classifier:
    """Files texts under a taxonomy. Making one takes a second, so keep it. For one thread."""

    def __init__(
        self, taxonomy: File | None = None, ontologies: Iterable[File] = (), language: str = "en"
    ) -> None:
        files = [ontologies] if isinstance(ontologies, str | PathLike) else ontologies
        knowledge = load_knowledge(
            local_path(taxonomy) if taxonomy else None, list(map(local_path, files))
        )
        self._filer = Filer(knowledge, Analyzer(knowledge, language=check_language(language)))

    def classify(self, text: str, title: str = "") -> Record:
        """The `cluster`, `cluster_path`, `scores` and `concepts` of a plain text."""
        document = Document(url="file:///text", title=plain(title), text=plain(text))
        terms = self._filer.analyzer.page_terms(document)
        return corpus.placement_record(self._filer.place(terms, self._filer.match(terms)))


def classify(text: str, title: str = "") -> Record:
    """`Classifier.classify` for English, with the shipped taxonomy and ontologies."""
    return _general_classifier().classify(text, title)


def embed(texts: Iterable[str], model: str) -> list[list[float]]:
    """Vectors to compare with an export's, by the model that its manifest names."""
    if isinstance(texts, str):
        raise InputError("Give a list of texts.")
    encoder = load_encoder(model)
    return [encoder.encode([text], 256)[0].tolist() for text in texts]


class Corpus:
    """The pages of a data folder, also while a crawl adds to them. For one thread."""

    def __init__(self, stored: corpus.StoredCorpus, model: str | None = None) -> None:
        self._corpus, self._model = stored, model
        self._searcher = cache(partial(stored.searcher, model))
        self._unchanged = lru_cache(4)(lambda crawl, version: stored.of(crawl))  # with its scorer

    @property
    def crawls(self) -> list[str]:
        """The crawls' names."""
        return self._corpus.crawl_names()

    def search(
        self,
        query: str,
        *,
        crawl: str | None = None,
        cluster: str | None = None,
        on_topic: bool = False,
        limit: int = 10,
        offset: int = 0,
    ) -> list[Record]:
        """The best pages of all crawls or of one, as `t2s search --json` prints them."""
        if limit < 0 or offset < 0:
            raise InputError("The limit and the offset must be 0 or more.")
        own, crawls = self._corpus, [crawl] if crawl else []
        if cluster:
            own.existing_cluster(cluster, crawls)
        filters = own.filters(crawl=crawls, cluster=[cluster] if cluster else [], on_topic=on_topic)
        hits = self._searcher().search(query, filters, limit=limit, offset=offset).hits
        return [own.hit_record(hit, rank) for rank, hit in enumerate(hits, offset + 1)]

    def index(self) -> None:
        """Do now what `t2s index` does, so that no search has to wait or to go without."""
        from t2s_project.service.indexer import index

        for step in index(self._corpus, self._model):
            sum(step.work)

    def pages(
        self,
        crawl: str | None = None,
        *,
        everything: bool = False,
        text: bool | str = True,
        chunks: int | None = None,
        cluster: str | None = None,
        min_relevance: float = 0.0,
        use: str | None = None,
        all_kinds: bool = False,
        page_language: str | Sequence[str] | None = None,
        link_targets: bool = False,
        published_since: str | None = None,
        embeddings: bool | str = False,
    ) -> Iterator[Record]:
        """The records that `t2s export` writes, read one at a time in the order of arrival.

        `text` may be "markdown". With `chunks`, each is a passage of at most that many characters.
        `everything` is `--all`, and the rest are the export's options of the same names.
        """
        own = self._corpus.of(crawl)
        options = own.feed_options(
            all=everything,
            text=text if isinstance(text, str) else "plain",
            chunks=chunks,
            cluster=cluster,
            min_relevance=min_relevance,
            use=use,
            all_kinds=all_kinds,
            page_language=page_language,
            link_targets=link_targets,
            published_since=published_since,
            embeddings=embeddings,
        )
        return own.records(options, text=text is not False)

    def explain(self, url: str, crawl: str | None = None) -> str:
        """Why a stored page is on or off topic, in a sentence, as `t2s explain` prints it."""
        own = self._corpus.of(crawl)
        own = self._unchanged(own.crawl, own.version())
        return own.explain(own.page_at(url))

    def topic(self, crawl: str | None = None) -> Topic:
        """The crawl's topic as it is now, with all that it has learned and been taught."""
        return Topic.of(self._corpus.of(crawl))

    def close(self) -> None:
        self._corpus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


def open_store(data: File = "t2s-data", model: str | None = None) -> Corpus:
    """Open a data folder. Raises InputError if it holds no store. `model` is that of its search."""
    return Corpus(corpus.StoredCorpus.open(local_path(data)), model)


@lru_cache(1)
def _general_classifier() -> Classifier:
    return Classifier()
