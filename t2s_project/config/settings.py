"""T2S's own Scrapy settings."""

import json
import logging
import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings, Settings, default_settings
from scrapy_redis import defaults as redis_defaults

from t2s_project.config.options import TYPES, field_of, flag, read_options
from t2s_project.errors import InputError

logger = logging.getLogger(__name__)
_FILE_PRIORITY = 25  # above the project's settings, and below the environment
# Each with its default and its meaning. An environment variable of the same name sets it too.
OWN: dict[str, tuple[Any, str]] = {
    "T2S_REDIS_URL": ("", "The shared Redis, where neither `--redis` nor `REDIS_URL` names one."),
    "T2S_PREFIX": ("t2s", "The prefix of all Redis keys. Crawls under one share hosts' turns."),
    "T2S_CONTACT": ("", "The default for `--contact`."),
    "T2S_REDIS_WAIT": (
        600.0,
        "Seconds that a worker waits for Redis, or for its crawl to start, before it gives up.",
    ),
    "T2S_OUTAGE_WAIT": (180.0, "Seconds that a run waits for a host that has gone down."),
    "T2S_FRONTIER_CAP": (2_000_000, "The most URLs that a crawl keeps queued."),
    "T2S_BACKLOG_CAP": (256 * 2**20, "Bytes of uncollected records at which workers pause."),
    "T2S_ARCHIVE_FLOOR": (
        0.7,
        "The share of the cut-off below which an archive's page is not stored; 0 stores all.",
    ),
    "T2S_ROBOTS_TIMEOUT": (10.0, "Seconds to wait for a robots.txt."),
    "T2S_ROBOTS_EXPIRY": (86400.0, "Seconds for which a robots.txt is believed."),
    "T2S_CUSTOM_ENGINES": ({}, "More search engines, by name; see [engines](engines.md)."),
    "T2S_REGIONS": ({}, "More regions, by name; see [regions](regions.md)."),
}


def apply_defaults(settings: BaseSettings) -> None:
    """Add our defaults below the project's settings, and the environment above them."""
    for name, (default, _) in OWN.items():
        settings.set(name, default, "addon")
        if name in os.environ:
            settings.set(name, os.environ[name], "spider")


def setting_of(option: str) -> str:
    """The setting that stands for an option.

    >>> setting_of("max_pages"), setting_of("classes")
    ('T2S_MAX_PAGES', 'T2S_CLASS')
    """
    return f"T2S{flag(option)[1:].replace('-', '_').upper()}"


def options_in(settings: BaseSettings) -> dict[str, object]:
    """The options that are given as settings, such as T2S_QUERY."""
    named = {option: setting_of(option) for option in TYPES if setting_of(option) not in OWN}
    return {option: settings[name] for option, name in named.items() if settings[name] is not None}


def warn_of_unknown(settings: BaseSettings) -> None:
    known = [*OWN, *map(setting_of, TYPES), "T2S_CHILD"]
    for name in settings:
        if name.startswith("T2S_") and name not in known:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))
            logger.warning("T2S has no setting %s.%s", name, hint)
    for option in TYPES:
        if (name := setting_of(option)) in os.environ and settings[name] is None:
            logger.warning("%s is not read from the environment. Give %s.", name, flag(option))


def load_settings(redis: str | None = None) -> Settings:
    """The settings of the t2s command: ours, then the module that SCRAPY_SETTINGS_MODULE names."""
    settings = Settings()
    settings.setmodule("t2s_project.settings", "project")
    if module := os.environ.get("SCRAPY_SETTINGS_MODULE"):
        try:
            settings.setmodule(module, "project")
        except ImportError as error:
            raise InputError(f"SCRAPY_SETTINGS_MODULE cannot be imported: {error}") from None
    apply_defaults(settings)
    if redis:
        settings.set("REDIS_URL", redis, "cmdline")
    return settings


def apply_file(settings: Settings, path: Path) -> dict[str, object]:
    """Apply a TOML file's settings, whose names are in capitals. Returns its options."""
    try:
        text = path.read_bytes()
        # Windows' editors may write a byte order mark, or UTF-16. JSON's rule tells them apart.
        given = tomllib.loads(text.decode(json.detect_encoding(text)))
    except OSError as error:
        raise InputError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"The settings file {path} is not TOML in UTF-8: {error}. Write lines like "
            'query = "owls". For a module of Python, set SCRAPY_SETTINGS_MODULE.'
        ) from None
    options, by_setting = {}, {setting_of(option): option for option in TYPES}
    for name, value in given.items():
        if name.lower() in ("redis", "redis_url", "t2s_redis_url"):
            settings.set("REDIS_URL", os.environ.get("T2S_REDIS_URL") or value, _FILE_PRIORITY)
        elif name in OWN or (
            name.isupper() and field_of(by_setting.get(name, name).lower()) not in TYPES
        ):
            _check_setting(path, name, value)
            settings.set(name, value, _FILE_PRIORITY)
        else:
            options[field_of(by_setting.get(name, name).lower())] = value
    try:
        read_options(options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return options


def is_overruled(settings: BaseSettings, option: str) -> bool:
    """Whether `-s` or the environment gives an option, so that a file's value does not count."""
    return (settings.getpriority(setting_of(option)) or 0) > _FILE_PRIORITY


def _check_setting(path: Path, name: str, value: Any) -> None:
    """Any name may be some extension's, so only a near miss gets a warning."""
    known = [*dir(default_settings), *dir(redis_defaults), *map(str.upper, TYPES)]
    if name not in known and not name.startswith("T2S_"):
        for near in get_close_matches(name, known, 1, 0.9):
            logger.warning("%s: Scrapy and T2S have no %s. Did you mean %s?", path, name, near)
    if name != "FEEDS":
        return
    if not (isinstance(value, dict) and all(isinstance(feed, dict) for feed in value.values())):
        raise InputError(f'{path}: Give each feed a table, such as [FEEDS."%(cluster)s.jsonl"].')
    for key in (key for feed in value.values() for key in feed if key != "format"):
        if key.isupper() or key == "redis" or field_of(key) in TYPES:
            raise InputError(f"{path}: {key} has become a feed's option. Move it above [FEEDS].")


def table(settings: BaseSettings, name: str) -> dict[str, Any]:
    """A setting that is a dictionary, or JSON for one."""
    try:
        return settings.getdict(name)
    except (ValueError, TypeError):
        raise InputError(f"The setting {name} must be a dictionary, or JSON for one.") from None


def number(settings: BaseSettings, name: str) -> float:
    """A setting that is a number above zero, or a share."""
    is_share = name == "T2S_ARCHIVE_FLOOR"
    try:
        value = settings.getfloat(name)
        if 0 <= value <= 1 if is_share else 0 < value < 1e13:
            return value
    except (ValueError, TypeError):
        pass
    bounds = "from 0 to 1" if is_share else "above 0"
    raise InputError(f"The setting {name} must be a number {bounds}.")
