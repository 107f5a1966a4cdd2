"""Keep the pages of WARC files that are on a taught topic, in a datatrove pipeline.

    pip install datatrove faust-cchardet python-magic orjson
    python datatrove_filter.py energy.topic WARC_FOLDER OUT_FOLDER --tasks 8

docs/python.md says how to save the topic. For a whole snapshot, give the same pipeline to
datatrove's SlurmPipelineExecutor or RayPipelineExecutor.
"""

import argparse

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.readers import WarcReader
from datatrove.pipeline.writers import JsonlWriter

from t2s_project.api import InputError, Topic

FIELDS = ("title", "language", "relevance", "cluster", "opt_outs", "license")


class TopicFilter(BaseFilter):
    """Takes HTML, and passes on the main text of the articles on topic. It needs no extractor."""

    name = "T2S topic"

    def __init__(self, topic):
        super().__init__()
        self.topic = topic

    def filter(self, doc):
        try:
            page = self.topic.judge(doc.text, doc.metadata["url"])
        except InputError:
            return False, "bad_url"
        if page is None:
            return False, "unread"
        if not (page["on_topic"] and page["kind"] == "article"):
            return False, "off_topic"
        doc.text = page["text"]
        doc.metadata |= {name: page[name] for name in FIELDS}
        # WarcReader drops the HTTP headers, which may have opted out.
        doc.metadata["opt_outs"].append("unknown:page")
        return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in ("topic", "warcs", "out"):
        parser.add_argument(name)
    parser.add_argument("--tasks", type=int, default=1)
    args = parser.parse_args()
    pipeline = [WarcReader(args.warcs), TopicFilter(Topic.load(args.topic)), JsonlWriter(args.out)]
    LocalPipelineExecutor(pipeline, tasks=args.tasks, logging_dir=f"{args.out}-logs").run()
