"""The second pipeline: the class and subclass match over all of the ontology's domains."""

from msgspec import to_builtins

from t2s_project.crawl.worker import Worker
from t2s_project.items import PageItem
from t2s_project.pipelines.stage import Stage


class OntologyPipeline(Stage):
    """Sets `concepts`."""

    def process_page(self, item: PageItem, worker: Worker) -> None:
        item.page.match = worker.analyst.filer.match(item.page.terms)
        item["concepts"] = to_builtins(list(item.page.match.concepts))
