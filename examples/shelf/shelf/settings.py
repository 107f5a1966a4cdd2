BOT_NAME = "shelf"
SPIDER_MODULES = ["shelf.spiders"]
ROBOTSTXT_OBEY = True
LOG_LEVEL = "INFO"

# This line adds the spider `t2s`. The project's own spiders run as before.
ADDONS = {"t2s_project.addon.Addon": 100}

# T2S's pipelines stand at 200 (text), 400 (concepts), 600 (cluster) and 800 (record).
ITEM_PIPELINES = {"shelf.pipelines.ReadingTime": 700}
SHELF_LEAST_WORDS = 80
