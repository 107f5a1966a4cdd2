"""What T2S's Scrapy components share."""

from typing import Self

from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from t2s_project.errors import T2SError


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class Extension(Component):
    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        if (found := crawler.get_extension(cls)) is None:
            raise T2SError(f"The spider needs the extension {cls.__module__}.{cls.__name__}.")
        return found


def is_closing(crawler: Crawler) -> bool:
    """Whether Scrapy has begun to close the spider. It then sends no scheduled request."""
    ends = EngineState.SPIDER_CLOSING, EngineState.STOPPING, EngineState.STOPPED
    return crawler.engine.state in ends


def is_set(settings: BaseSettings, name: str) -> bool:
    """Whether the user has set it, and not Scrapy or an add-on."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]
