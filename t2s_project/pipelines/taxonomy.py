"""The third pipeline: similarity at each level of the taxonomy, and the placement."""

from msgspec import to_builtins

from t2s_project.crawl.worker import Worker
from t2s_project.items import PageItem
from t2s_project.pipelines.stage import Stage


class TaxonomyPipeline(Stage):
    """Sets `cluster` and `scores`. The final filing at the end of a run may revise them."""

    def process_page(self, item: PageItem, worker: Worker) -> None:
        page, filer = item.page, worker.analyst.filer
        page.placement = filer.place(page.terms, page.match or filer.match(page.terms))
        item["cluster"] = "/".join(page.placement.path)
        item["scores"] = to_builtins(page.placement.scores)
