"""The project's own pipeline. It sees each page after filing, and before it is stored."""

from scrapy.exceptions import DropItem

from t2s_project.items import PageItem

WORDS_A_MINUTE = 200


class ReadingTime:
    """Drops pages that are too short to read, and notes how long the others take."""

    def __init__(self, least_words):
        self.least_words = least_words

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler.settings.getint("SHELF_LEAST_WORDS"))

    def process_item(self, item):
        if not isinstance(item, PageItem):  # from one of the project's own spiders
            return item
        words = len(item["text"].split())
        if words < self.least_words:
            raise DropItem(f"only {words} words")  # its links are still followed
        item["extra"]["minutes"] = round(words / WORDS_A_MINUTE, 1)
        item["extra"]["shelf"] = item["cluster"].partition("/")[0]
        return item
