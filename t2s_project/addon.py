"""Switches T2S on in any Scrapy project: ADDONS = {"t2s_project.addon.Addon": 100}."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings

from t2s_project.crawl.settings import NETWORK, apply_defaults

_SPIDERS = "t2s_project.spiders"
_COMPONENTS = {
    "DOWNLOADER_MIDDLEWARES": {"t2s_project.middlewares.priority.PriorityMiddleware": 540},
    "ITEM_PIPELINES": {
        "t2s_project.pipelines.preprocess.PreprocessPipeline": 200,
        "t2s_project.pipelines.ontology.OntologyPipeline": 400,
        "t2s_project.pipelines.taxonomy.TaxonomyPipeline": 600,
        "t2s_project.pipelines.cluster.ClusterPipeline": 800,
    },
    "CONCURRENT_ITEMS": 1,  # a page is one item, and Scrapy starts a task for each that it allows
    "FEED_EXPORTERS": {"csv": "t2s_project.exporters.SafeCsvExporter"},
}


class Addon:
    """Configures the t2s spider and its subclasses. The project's other spiders are left alone."""

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        modules = settings.getlist("SPIDER_MODULES")
        if _SPIDERS not in modules:
            priority = max(
                settings.getpriority("SPIDER_MODULES") or 0, SETTINGS_PRIORITIES["addon"]
            )
            settings.set("SPIDER_MODULES", [*modules, _SPIDERS], priority)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        from t2s_project.spiders.t2s import T2SSpider

        if not issubclass(crawler.spidercls, T2SSpider):
            raise NotConfigured
        return cls()

    def update_settings(self, settings: Settings) -> None:
        apply_defaults(settings, NETWORK)
        apply_defaults(settings, _COMPONENTS)
        # The spider cannot work with the project's own scheduler, whatever that is.
        settings.set("SCHEDULER", "t2s_project.scheduler.FrontierScheduler", "spider")
        settings.set("DUPEFILTER_CLASS", "t2s_project.frontier.dupefilter.UrlDupeFilter", "spider")
