"""The last pipeline: the record that is committed under its cluster."""

import json

from t2s_project.crawl.worker import Worker
from t2s_project.items import PageItem
from t2s_project.pipelines.stage import Stage


def _storable(digits: str) -> int | str:
    """Records hold whole numbers of up to 64 bits."""
    return number if abs(number := int(digits)) < 2**63 else digits


class ClusterPipeline(Stage):
    """Writes the record. It is committed, with the links, once no later pipeline drops the item."""

    def process_page(self, item: PageItem, worker: Worker) -> None:
        lease = item.job.lease
        record = item.page.to_record(lease.via)
        record.depth = lease.depth
        record.seed_regions = worker.plan.region_names(lease.regions)
        record.duplicate_of = item.get("duplicate_of")
        record.extra |= json.loads(json.dumps(item["extra"], default=str), parse_int=_storable)
        item.page.record = record
        self._crawler.stats.inc_value("t2s/on_topic" if record.on_topic else "t2s/off_topic")
