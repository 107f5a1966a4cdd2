"""The first pipeline: clean text and the duplicate check."""

from t2s_project.crawl.twins import find_original
from t2s_project.crawl.worker import Worker
from t2s_project.items import PageItem
from t2s_project.pipelines.stage import Stage
from t2s_project.store.view import iso_time


class PreprocessPipeline(Stage):
    """Sets `title`, `text`, `language`, `fetched_at` and `duplicate_of`."""

    def process_page(self, item: PageItem, worker: Worker) -> None:
        page, document = item.page, item.page.document
        item["title"], item["text"] = document.title, document.text
        item["language"] = document.language or page.terms.language
        item["fetched_at"] = iso_time(page.fetched_at)
        item["duplicate_of"] = find_original(worker.keys, document.url, page.fingerprint)
