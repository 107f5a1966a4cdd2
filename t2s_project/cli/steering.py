"""What the commands that steer a crawl share."""

import argparse
from contextlib import AbstractContextManager

from scrapy.settings import Settings

from t2s_project.crawl.connect import existing_crawl
from t2s_project.crawl.settings import load_settings
from t2s_project.frontier.scripts import Keyspace


def settings_for(args: argparse.Namespace) -> Settings:
    """The settings, with --redis applied."""
    settings = load_settings()
    if args.redis:
        settings.set("REDIS_URL", args.redis, "cmdline")
    return settings


def chosen_crawl(args: argparse.Namespace) -> AbstractContextManager[Keyspace]:
    """The keys of the crawl that --crawl, --redis and --data mean."""
    return existing_crawl(settings_for(args), args.data, args.crawl)
