BOT_NAME = "shelf"
SPIDER_MODULES = ["shelf.spiders"]
ROBOTSTXT_OBEY = True
LOG_LEVEL = "INFO"

# This line adds the spider `t2s`. A spider without T2S_QUERY runs as before.
ADDONS = {"t2s_project.addon.Addon": 100}

# T2S's pipelines stand at 200 (duplicates), 400 (concepts), 600 (cluster) and 800 (record).
ITEM_PIPELINES = {"shelf.pipelines.ReadingTime": 700}
SHELF_LEAST_WORDS = 80
