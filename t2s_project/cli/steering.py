"""What the commands that steer a crawl share."""

import argparse
from contextlib import AbstractContextManager

from scrapy.settings import Settings

from t2s_project.config.settings import load_settings
from t2s_project.frontier.frontier import Frontier
from t2s_project.runner.connect import existing_crawl


def settings_for(args: argparse.Namespace) -> Settings:
    """The settings, with --redis applied."""
    settings = load_settings()
    if args.redis:
        settings.set("REDIS_URL", args.redis, "cmdline")
    return settings


def chosen_crawl(args: argparse.Namespace) -> AbstractContextManager[Frontier]:
    """The keys of the crawl that --crawl, --redis and --data mean."""
    return existing_crawl(settings_for(args), args.data, args.crawl)
