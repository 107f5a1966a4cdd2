"""What the process that the tests' commands are forked from has imported and read."""

import gc
import io
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from tempfile import TemporaryDirectory

from scrapy.settings import default_settings

import t2s_project
from t2s_project.cli.main import main
from tests.support.web import bird_page

# Few forks need the servers' large libraries, and `__main__` is for the fork to run.
LEFT_OUT = "agents", "web", "__main__"

# These commands load the tables of English, and stem the labels of the shipped knowledge.
with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
    (page := Path(folder, "birds.html")).write_text(bird_page(""))
    assert main(["topic", "birds", "--data", folder]) == 0
    assert main(["classify", str(page), "--data", folder]) == 0
for module in walk_packages(t2s_project.__path__, "t2s_project."):
    if module.name.split(".")[1] not in LEFT_OUT:
        import_module(module.name)
import_module("scrapy.cmdline")
for kind in ("EXTENSIONS", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES"):
    for path in getattr(default_settings, f"{kind}_BASE"):
        import_module(path.rpartition(".")[0])
gc.freeze()
