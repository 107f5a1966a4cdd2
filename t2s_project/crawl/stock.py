"""Scrapy's and scrapy-redis's own settings and feeds under T2S. docs/scrapy.md has the table."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy import Spider
from scrapy.extensions.feedexport import FeedExporter, FileFeedStorage
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy_redis import defaults as redis_defaults

from t2s_project.component import is_set
from t2s_project.config.settings import OWN, load_settings, number
from t2s_project.errors import InputError
from t2s_project.export.folder import check_folder
from t2s_project.page.limits import MAX_BYTES

_STOCK = "scrapy.downloadermiddlewares"
_OURS = "t2s_project.middlewares.requests"
SCHEDULER = "t2s_project.scheduler.FrontierScheduler"
ITEM_PROCESSOR = "t2s_project.processor.PageProcessor"

# What makes Scrapy safe to point at the web.
NETWORK: dict[str, Any] = {
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_MAXSIZE": MAX_BYTES,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_TIMEOUT": 60,
    "COMPRESSION_MAX_ENCODINGS": 5,  # as in curl; some servers compress twice
    "RESPONSE_MAX_ACTIVE_SIZE": 256 * 2**20,  # one large PDF must not hold up every host
    "DNS_TIMEOUT": 8,  # before that of robots.txt, so that the cause is named
    "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "ftp", "s3"))
    | dict.fromkeys(("http", "https"), "t2s_project.crawl.fetch.handler.DownloadHandler"),
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "REFERRER_POLICY": "no-referrer",
    "ROBOTSTXT_OBEY": True,
    "RETRY_TIMES": 3,
    "REDIRECT_MAX_TIMES": 10,
    "EXTENSIONS": {"t2s_project.crawl.fetch.client.Client": 0},
    "DOWNLOADER_MIDDLEWARES": {
        f"{_STOCK}.robotstxt.RobotsTxtMiddleware": None,
        f"{_STOCK}.cookies.CookiesMiddleware": None,
        f"{_OURS}.PermissionMiddleware": 100,
        f"{_OURS}.IdentityMiddleware": 390,
        f"{_OURS}.OfflineCookiesMiddleware": 700,
        "t2s_project.middlewares.bodies.BodyMiddleware": 800,
        f"{_OURS}.LoginMiddleware": 940,
        f"{_OURS}.TurnMiddleware": 950,
    },
}

_ORDER = "The frontier orders URLs by their promise. For breadth-first, give strategy=bfs."
_KEYS = "The frontier has keys of its own. T2S_PREFIX and the crawl's name choose them."
_KEPT = "A crawl stays in Redis until `t2s forget`. To fetch its pages again, give refresh=1."
_ENDS = "A crawl ends with its frontier. To stay and go on at intervals, give every=DURATION."
_NAMES = "The address guard looks each name up as it connects, with the system's resolver."
_ASYNCIO = "T2S needs Twisted's asyncio reactor."
# Refused with any value but the stock one.
REFUSED = {
    "DEPTH_PRIORITY": _ORDER,
    "REDIRECT_PRIORITY_ADJUST": _ORDER,
    "RETRY_PRIORITY_ADJUST": _ORDER,
    "SCHEDULER_PRIORITY_QUEUE": _ORDER,
    "SCHEDULER_DISK_QUEUE": _ORDER,
    "SCHEDULER_MEMORY_QUEUE": _ORDER,
    "SCHEDULER_START_DISK_QUEUE": _ORDER,
    "SCHEDULER_START_MEMORY_QUEUE": _ORDER,
    "SCHEDULER_QUEUE_CLASS": _ORDER,
    "SCHEDULER_QUEUE_KEY": _KEYS,
    "SCHEDULER_DUPEFILTER_KEY": _KEYS,
    "SCHEDULER_SERIALIZER": "The frontier holds plain data, and no serialised requests.",
    "SCHEDULER_FLUSH_ON_START": _KEPT,
    "SCHEDULER_IDLE_BEFORE_CLOSE": _ENDS,
    "MAX_IDLE_TIME_BEFORE_CLOSE": _ENDS,
    "JOBDIR": "Every crawl can be resumed, from its data folder and Redis.",
    "HTTPCACHE_ENABLED": "The store keeps each page. A cache would hide changes, and keep secrets.",
    "RETRY_EXCEPTIONS": "T2S tells a host's faults from a page's by the exception.",
    "REDIRECT_HTTP_CODES": "The frontier follows 301, 302, 303, 307 and 308.",
    "ROBOTSTXT_PARSER": "robots.txt is read with Protego, by RFC 9309.",
    "URLLENGTH_LIMIT": "URLs of up to 2,000 characters are followed. Give exclude= for fewer.",
    "DNSCACHE_SIZE": _NAMES,
    "TWISTED_REACTOR": _ASYNCIO,
    "TWISTED_REACTOR_ENABLED": _ASYNCIO,
    "ITEM_PROCESSOR": "T2S follows each page's item through the pipelines with one of its own.",
}
# Refused if set to False.
REQUIRED = {"ROBOTSTXT_OBEY": "T2S always obeys robots.txt.", "SCHEDULER_PERSIST": _KEPT}
_ALSO_STOCK = (
    "scrapy.pqueues.ScrapyPriorityQueue",
    "scrapy_redis.queue.SpiderPriorityQueue",
    ITEM_PROCESSOR,
)


def add_defaults(settings: BaseSettings, defaults: dict[str, Any]) -> None:
    """Set each below the project's own. A dictionary is merged with the project's."""
    for name, value in defaults.items():
        if isinstance(value, dict):
            override(settings, name, {**value, **settings.getdict(name)})
        else:
            settings.set(name, value, "addon")


def override(settings: BaseSettings, name: str, value: object) -> None:
    """Replace a setting at the priority that it has."""
    settings.set(name, value, max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["addon"]))


def import_path(component: object) -> str:
    """A setting may hold a class, or its path."""
    if isinstance(component, type):
        return f"{component.__module__}.{component.__name__}"
    return str(component)


def changed_settings(settings: BaseSettings) -> dict[str, Any]:
    """What the user has set, but for what another process finds in the settings module."""
    known = load_settings()
    return {k: settings[k] for k in settings if is_set(settings, k) and settings[k] != known[k]}


def check_types(settings: BaseSettings) -> None:
    """Raise InputError for text where Scrapy needs a number or a flag."""
    for name in filter(partial(is_set, settings), settings):
        stock = _stock_value(name)
        try:
            if isinstance(stock, int | float):
                settings.getbool(name) if isinstance(stock, bool) else settings.getfloat(name)
        except (ValueError, TypeError):
            kind = "True or False" if isinstance(stock, bool) else "a number"
            raise InputError(f"The setting {name} must be {kind}.") from None


def check_settings(settings: BaseSettings) -> None:
    """Raise InputError for the settings that the spider cannot honour."""
    check_types(settings)
    for name, (default, _) in OWN.items():
        if isinstance(default, int | float):
            number(settings, name)
    refused = {name: why for name, why in REFUSED.items() if not _is_stock(settings, name)}
    refused |= {name: why for name, why in REQUIRED.items() if not settings.getbool(name, True)}
    if import_path(settings["SCHEDULER"]) != SCHEDULER:
        refused["SCHEDULER"] = "Its requests come from the frontier, by a scheduler of its own."
    if refused:
        reasons = " ".join(f"{name}: {why}" for name, why in refused.items())
        raise InputError(
            f"The t2s spider cannot honour a setting. {reasons} Leave it out, or move it to the "
            "custom_settings of the spiders that need it."
        )


def _stock_value(name: str) -> object:
    return getattr(default_settings, name, getattr(redis_defaults, name, None))


def _is_stock(settings: BaseSettings, name: str) -> bool:
    stock = _stock_value(name)
    alike = (stock, *_ALSO_STOCK, *(() if stock else (None, 0, False, "")))
    return not is_set(settings, name) or import_path(settings[name]).lower() in {
        str(value).lower() for value in alike
    }


def feed_uris(settings: BaseSettings) -> list[str]:
    """As Scrapy's FeedExporter spells them."""
    uris = [*settings.getdict("FEEDS"), *filter(None, [settings["FEED_URI"]])]
    return [str(uri.absolute() if isinstance(uri, Path) else uri) for uri in uris]


def uri_parameters(settings: BaseSettings) -> set[str]:
    return {name for uri in feed_uris(settings) for name in re.findall(r"%\((\w+)\)", uri)}


def cluster_uris(spider: Spider) -> list[str]:
    """The feeds that have a file for each cluster. A spider's own attribute has the name first."""
    uris = [] if hasattr(spider, "cluster") else feed_uris(spider.settings)
    return [uri for uri in uris if "%(cluster)s" in uri]


def check_feeds(spider: Spider) -> None:
    """Raise InputError for such a feed. Call it before Scrapy's FeedExporter opens the spider."""
    crawler, settings = spider.crawler, spider.settings
    if exporter := crawler.get_extension(FeedExporter):
        opened = len(exporter.slots)
        try:
            try_out(exporter, spider)
        except InputError:
            exporter.feeds.clear()  # or it would fail again, and empty the files of the others
            raise
        finally:
            del exporter.slots[opened:]
    elif uris := feed_uris(settings):
        is_stock = not any("FeedExporter" in str(name) for name in settings.getdict("EXTENSIONS"))
        if is_stock:
            schemes = ", ".join({urlsplit(uri).scheme or "file" for uri in uris})
            raise InputError(
                f"Scrapy cannot write the feeds ({schemes}), and has logged why. Mend FEEDS or -O, "
                "or give a local file."
            )


def try_out(exporter: FeedExporter, spider: Spider) -> None:
    with suppress(KeyError, TypeError, ValueError):
        exporter.open_spider(spider)  # no file is touched before the first item
    slots = {slot.uri_template: slot for slot in exporter.slots}
    for uri in exporter.feeds:
        if uri not in slots or "%(" in slots[uri].uri:
            named = " and ".join(re.findall(r"%\([^)/]*\)?\d*\w?", uri)) or "its URI"
            raise InputError(
                f"Scrapy cannot fill in {named} for a feed. It knows %(time)s, %(batch_time)s, "
                "%(batch_id)d and the spider's arguments, and for the t2s spider %(cluster)s. For "
                "another spider's pages in one file per cluster, set T2S_OUT to a folder."
            )
        storage = slots[uri].storage
        if not isinstance(storage, FileFeedStorage):
            continue
        if not (path := Path(storage.path)).exists():
            check_folder(path.parent)
        elif exporter.feeds[uri].get("mode") == "create":
            raise InputError(f"The feed {path} exists. Move it away, or overwrite it with -O.")
