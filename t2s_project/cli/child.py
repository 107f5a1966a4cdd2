"""The program of a child process: one more worker, or a crawl that the web page has started."""

import json
import os
import signal
import sys
import threading

from scrapy.utils.misc import load_object

from t2s_project.cli.crawl import crawl
from t2s_project.cli.output import say, show
from t2s_project.config.settings import load_settings
from t2s_project.errors import T2SError
from t2s_project.runner.processes import tune_memory


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> int:
    tune_memory()
    spider, arguments, given = json.loads(sys.stdin.readline())
    try:
        settings = load_settings()
        settings.setdict(given, "cmdline")
        if is_worker := bool(settings["T2S_CHILD"]):
            threading.Thread(target=_end_with_parent, daemon=True).start()
        crawl(
            settings,
            load_object(spider),
            arguments,
            lambda summary: say("\n".join(summary.lines())),
            quiet=is_worker,
        )
    except (T2SError, OSError) as error:
        say(f"t2s: {error}")
        show(str(error))
        return getattr(error, "exit_status", 1)
    return 0


if __name__ == "__main__":
    sys.exit(main())
