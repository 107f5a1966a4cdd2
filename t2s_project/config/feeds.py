"""Scrapy's own feeds (`-O`, FEEDS). If it cannot write one, it logs that, crawls on and exits 0."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage

from t2s_project.errors import InputError
from t2s_project.export.folder import check_folder


def check_feeds(spider: Spider) -> None:
    """Raise InputError for such a feed. Call it before Scrapy's FeedExporter opens the spider."""
    crawler, settings = spider.crawler, spider.settings
    if exporter := crawler.get_extension(FeedExporter):
        opened = len(exporter.slots)
        try:
            _try_out(exporter, spider)
        except InputError:
            exporter.feeds.clear()  # or it would fail again, and empty the files of the others
            raise
        finally:
            del exporter.slots[opened:]
    elif uris := [*settings.getdict("FEEDS"), *filter(None, [settings["FEED_URI"]])]:
        is_stock = not any("FeedExporter" in str(name) for name in settings.getdict("EXTENSIONS"))
        if is_stock:
            schemes = ", ".join({urlsplit(str(uri)).scheme or "file" for uri in uris})
            raise InputError(
                f"Scrapy cannot write the feeds ({schemes}), and has logged why. Mend FEEDS or -O, "
                "or give a local file."
            )


def _try_out(exporter: FeedExporter, spider: Spider) -> None:
    with suppress(KeyError, TypeError, ValueError):
        exporter.open_spider(spider)  # no file is touched before the first item
    slots = {slot.uri_template: slot for slot in exporter.slots}
    for uri in exporter.feeds:
        if uri not in slots or "%(" in slots[uri].uri:
            named = " and ".join(re.findall(r"%\([^)/]*\)?\d*\w?", uri)) or "its URI"
            raise InputError(
                f"Scrapy cannot fill in {named} for a feed. It knows %(time)s, %(batch_time)s, "
                "%(batch_id)d and the spider's attributes. For one file per cluster, set T2S_OUT "
                "to a folder."
            )
        storage = slots[uri].storage
        if not isinstance(storage, FileFeedStorage):
            continue
        if not (path := Path(storage.path)).exists():
            check_folder(path.parent)
        elif exporter.feeds[uri].get("mode") == "create":
            raise InputError(f"The feed {path} exists. Move it away, or overwrite it with -O.")
