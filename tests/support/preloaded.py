"""What the process that the tests' commands are forked from has imported and read."""

import gc
from importlib import import_module

from scrapy.settings import default_settings

from t2s_project.page.language import page_language
from t2s_project.text.rarity import usage_in
from t2s_project.text.vectors import vectors_in

for name in (
    *"crawl results search steering teaching".split(),
    "..addon",
    "..clusters.refile",
    "..knowledge.readers.compile",
    "..middlewares.leases",
    "..middlewares.requests",
    "..middlewares.responses",
    "..pipelines",
    "..scheduler",
    "..service.rejudging",
):
    import_module(name if name.startswith(".") else f".{name}", "t2s_project.cli")
import_module("scrapy.cmdline")
for kind in ("EXTENSIONS", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES"):
    for path in getattr(default_settings, f"{kind}_BASE"):
        import_module(path.rpartition(".")[0])
page_language("The birds of the coast build their nests on the cliffs in spring. " * 5)
usage_in("en"), vectors_in("en")
gc.freeze()
