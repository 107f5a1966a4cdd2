"""Switches T2S on in any Scrapy project: ADDONS = {"t2s_project.addon.Addon": 100}."""

from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import BaseSettings, Settings, default_settings

from t2s_project.component import is_set
from t2s_project.config.settings import apply_defaults, options_in, warn_of_unknown
from t2s_project.crawl import stock

_SPIDERS = "t2s_project.spiders"
_IDLE_CONNECTIONS = 64  # each for http and https; macOS allows a process 256 open files
_CONSOLES = {
    "scrapy.extensions.telnet.TelnetConsole": "TELNETCONSOLE_ENABLED",
    "scrapy.extensions.remote_control.RemoteControl": "REMOTE_CONTROL_ENABLED",
}
_SUBJECTS = {"query", "topic", "classes", "concepts", "like", "wikipedia"}
_BEFORE_FEEDS = -1  # so that `check_feeds` runs before FeedExporter opens the spider
_RESPONSES, _PIPELINES = "t2s_project.middlewares.responses", "t2s_project.pipelines"
_T2S_SPIDER: dict[str, Any] = {
    "EXTENSIONS": {"t2s_project.extension.CrawlExtension": _BEFORE_FEEDS},
    # A response meets them from the highest number down.
    "DOWNLOADER_MIDDLEWARES": {
        f"{_RESPONSES}.StatusMiddleware": 544,
        f"{_RESPONSES}.RdfMiddleware": 543,
        f"{_RESPONSES}.ParseMiddleware": 542,
        f"{_RESPONSES}.RenderMiddleware": 541,
        f"{_RESPONSES}.RelevanceMiddleware": 540,
        f"{_RESPONSES}.PriorityMiddleware": 539,
    },
    "SPIDER_MIDDLEWARES": {"t2s_project.middlewares.leases.LeaseMiddleware": 1},
    "ITEM_PIPELINES": {
        f"{_PIPELINES}.PreprocessPipeline": 200,
        f"{_PIPELINES}.OntologyPipeline": 400,
        f"{_PIPELINES}.TaxonomyPipeline": 600,
        f"{_PIPELINES}.ClusterPipeline": 800,
    },
    "FEED_EXPORTERS": {"csv": "t2s_project.exporters.SafeCsvExporter"},
}
# Ours takes the place of these, which it extends. Any other is refused.
_REPLACED = {
    "SCHEDULER": (stock.SCHEDULER, default_settings.SCHEDULER, "scrapy_redis.scheduler.Scheduler"),
    "ITEM_PROCESSOR": (stock.ITEM_PROCESSOR, default_settings.ITEM_PROCESSOR),
}
_FOCUSED_SPIDER: dict[str, Any] = {
    "EXTENSIONS": {"t2s_project.focus.Focus": _BEFORE_FEEDS},
    "DOWNLOADER_MIDDLEWARES": {
        "t2s_project.focus.AnswerMiddleware": 540,
        f"{_RESPONSES}.ParseMiddleware": 539,
        f"{_RESPONSES}.RelevanceMiddleware": 538,
        "t2s_project.focus.ResultMiddleware": 537,
    },
    "SPIDER_MIDDLEWARES": {"t2s_project.focus.LinkPriorityMiddleware": 10},
    # Scrapy's default queue prefers the least busy host to the best request.
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
}


class Addon:
    """Configures the t2s spider and its subclasses, and any other spider that has a topic."""

    def __init__(self, is_t2s_spider: bool = True) -> None:
        self._is_t2s_spider = is_t2s_spider

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        if _SPIDERS not in (modules := settings.getlist("SPIDER_MODULES")):
            stock.override(settings, "SPIDER_MODULES", [*modules, _SPIDERS])

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        from t2s_project.spiders.t2s import T2SSpider

        warn_of_unknown(crawler.settings)
        is_t2s_spider = issubclass(crawler.spidercls, T2SSpider)
        if not (is_t2s_spider or _SUBJECTS & options_in(crawler.settings).keys()):
            raise NotConfigured
        return cls(is_t2s_spider)

    def update_settings(self, settings: Settings) -> None:
        if not self._is_t2s_spider:
            return stock.add_defaults(settings, _FOCUSED_SPIDER)
        apply_defaults(settings)
        stock.add_defaults(settings, stock.NETWORK)
        stock.add_defaults(settings, _T2S_SPIDER)
        for path, switch in _CONSOLES.items():
            if not settings.getbool(switch):  # set to None, it would still be imported, slowly
                settings["EXTENSIONS_BASE"].pop(path, None)
        connections = settings.getint("CONCURRENT_REQUESTS") + _IDLE_CONNECTIONS
        settings.set("CONCURRENT_CONNECTIONS_PER_HANDLER", connections, "addon")
        if is_set(settings, "REFERER_ENABLED"):
            settings.set("REFERRER_POLICY", default_settings.REFERRER_POLICY, "addon")
        for name, (ours, *replaced) in _REPLACED.items():
            if stock.import_path(settings[name]) in replaced:
                stock.override(settings, name, ours)
        return None
