"""T2S's own Scrapy settings, and those that make Scrapy safe to point at the web."""

import os
from collections.abc import Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings

from t2s_project.errors import InputError
from t2s_project.page.limits import MAX_BYTES

# Each with its default and its meaning. An environment variable of the same name sets it too.
OWN: dict[str, tuple[Any, str]] = {
    "T2S_REDIS_URL": ("", "The shared Redis, where neither `--redis` nor `REDIS_URL` names one."),
    "T2S_PREFIX": ("t2s", "The prefix of all Redis keys. Crawls under one share hosts' turns."),
    "T2S_CONTACT": ("", "The default for `--contact`."),
    "T2S_REDIS_WAIT": (
        600.0,
        "Seconds that a worker waits for Redis to return before it gives up.",
    ),
    "T2S_FRONTIER_CAP": (2_000_000, "The most URLs that a crawl keeps queued."),
    "T2S_BACKLOG_CAP": (256 * 2**20, "Bytes of uncollected records at which workers pause."),
    "T2S_ROBOTS_TIMEOUT": (10.0, "Seconds to wait for a robots.txt."),
    "T2S_ROBOTS_EXPIRY": (86400.0, "Seconds for which a robots.txt is believed."),
    "T2S_CUSTOM_ENGINES": ({}, "More search engines, by name; see [engines](engines.md)."),
    "T2S_REGIONS": ({}, "More regions, by name; see [regions](regions.md)."),
}

NETWORK: dict[str, Any] = {
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_MAXSIZE": MAX_BYTES,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_HANDLERS": dict.fromkeys(("data", "file", "ftp", "s3")),
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "COOKIES_ENABLED": False,
    "REFERER_ENABLED": False,
    # The frontier does these itself, for all workers together and each in its host's turn.
    "ROBOTSTXT_OBEY": True,
    "DOWNLOADER_MIDDLEWARES": {"scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None},
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "RETRY_ENABLED": False,
}


def apply_defaults(settings: BaseSettings, extra: Mapping[str, Any]) -> None:
    """Add our defaults below the project's settings, and the environment above them."""
    for name, (default, _) in OWN.items():
        settings.set(name, default, "addon")
        if name in os.environ:
            settings.set(name, os.environ[name], "spider")
    for name, value in extra.items():
        if isinstance(value, dict):
            chosen = settings.getdict(name)
            priority = max(settings.getpriority(name) or 0, SETTINGS_PRIORITIES["addon"])
            settings.set(name, {**value, **chosen}, priority)
        else:
            settings.set(name, value, "addon")


def load_settings() -> Settings:
    """The settings of the t2s command: ours, then the module that SCRAPY_SETTINGS_MODULE names."""
    settings = Settings()
    settings.setmodule("t2s_project.settings", "project")
    if module := os.environ.get("SCRAPY_SETTINGS_MODULE"):
        try:
            settings.setmodule(module, "project")
        except ImportError as error:
            raise InputError(f"SCRAPY_SETTINGS_MODULE cannot be imported: {error}") from None
    apply_defaults(settings, {})
    return settings


def table(settings: BaseSettings, name: str) -> dict[str, Any]:
    """A setting that is a dictionary, or JSON for one."""
    try:
        return settings.getdict(name)
    except (ValueError, TypeError):
        raise InputError(f"The setting {name} must be a dictionary, or JSON for one.") from None


def number(settings: BaseSettings, name: str) -> float:
    """A setting that is a number above zero."""
    try:
        if 0 < (value := settings.getfloat(name)) < 1e13:
            return value
    except (ValueError, TypeError):
        pass
    raise InputError(f"The setting {name} must be a number above 0.")
