"""The Scrapy project's settings. The add-on brings all the rest."""

BOT_NAME = "t2s"
ADDONS = {"t2s_project.addon.Addon": 100}
SPIDER_MODULES = ["t2s_project.spiders"]  # for Scrapyd: `scrapy list` loads no add-ons
LOG_LEVEL = "INFO"
EVENT_LOOP_LAG_THRESHOLD = 0  # its warning is for those who write callbacks
FEED_EXPORT_ENCODING = "utf-8"
