"""What the process that the tests' commands are forked from has imported and read."""

import gc
from importlib import import_module
from pkgutil import walk_packages

from scrapy.settings import default_settings

import t2s_project
from t2s_project.page.language import page_language
from t2s_project.text.rarity import usage_in
from t2s_project.text.vectors import vectors_in

for module in walk_packages(t2s_project.__path__, "t2s_project."):
    # MCP takes seconds to import, and no fork needs it. `__main__` is for the fork to run.
    if module.name.split(".")[1] not in ("agents", "__main__"):
        import_module(module.name)
import_module("scrapy.cmdline")
for kind in ("EXTENSIONS", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES"):
    for path in getattr(default_settings, f"{kind}_BASE"):
        import_module(path.rpartition(".")[0])
page_language("The birds of the coast build their nests on the cliffs in spring. " * 5)
usage_in("en"), vectors_in("en")
gc.freeze()
