"""Whoever applies each `export --since last` has the full feed."""

import json
import time
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from t2s_project.cli.main import main
from t2s_project.clusters.duplicates import mark_duplicates
from t2s_project.export.since import note_run_end, note_run_start
from t2s_project.scoring.placement import Placement
from t2s_project.store.model import Correction, Filing
from t2s_project.store.packing import pack_text
from t2s_project.store.records import Record, Visit
from t2s_project.store.store import CrawlInfo, Store
from tests.support.web import BIRDS, prose

URLS = st.sampled_from([f"http://a.example/{'x' * n}" for n in range(5)])
PATHS = st.sampled_from([("A",), ("B",)])
ANSWER = st.integers(0, 3) | st.sampled_from(["gone", "unchanged", "blocked"])
RUN = st.fixed_dictionaries(
    {
        "answers": st.dictionaries(URLS, st.tuples(ANSWER, st.booleans()), max_size=5),
        "verdicts": st.dictionaries(URLS, st.tuples(st.booleans(), PATHS), max_size=2),
        "corrections": st.dictionaries(URLS, st.booleans(), max_size=1),
        "is_killed": st.booleans(),
        "exports": st.sets(st.sampled_from(["during", "after"])),
    }
)


def record(url, answer, on_topic):
    if isinstance(answer, str):
        return Visit(url=url, fetched_at=time.time(), result=answer)
    text = pack_text(prose(BIRDS, answer))
    return Record(url=url, fetched_at=time.time(), text=text, on_topic=on_topic)


@settings(max_examples=50)
@given(st.lists(RUN, min_size=1, max_size=5), st.sampled_from([[], ["--all"]]))
def test_the_changes_replay_to_the_full_feed(tmp_path_factory, runs, flags):
    folder, serial, replica = tmp_path_factory.mktemp("changes"), count(), {}

    def export(*options):
        out = folder / str(next(serial))
        main(["export", "--data", str(folder / "data"), "--out", str(out), *flags, *options])
        lines = (line for file in out.rglob("*.jsonl") for line in file.read_text().splitlines())
        return {row["url"]: row | {"fetched_at": None} for row in map(json.loads, lines)}

    def replay():
        for url, row in export("--since", "last").items():
            replica.pop(url, None) if row.pop("change") == "gone" else replica.update({url: row})
        assert replica == export()

    with Store.open(folder / "data", create=True) as store:
        store.save_crawl(CrawlInfo("c", "birds"))
        for number, run in enumerate(runs):
            note_run_start(store, "c")
            time.sleep(0.002)
            store.add("c", [record(url, *answer) for url, answer in run["answers"].items()])
            if "during" in run["exports"]:
                replay()
            if not run["is_killed"]:
                store.settle("c")
                copies = {page.url for page, _ in mark_duplicates(store, "c")}
                texts = [store.text(p.id) for p in store.pages("c") if p.url not in copies]
                assert sorted(texts) == sorted({store.text(p.id) for p in store.pages("c")})
                for url, (on_topic, path) in run["verdicts"].items():
                    if page := store.find("c", url):
                        store.update("c", [Filing(page.id, 0, on_topic, Placement(path))])
                store.mark_shown()
                note_run_end(store, "c")
            if "after" in run["exports"] or number == 0:
                replay()
            time.sleep(0.002)
            for url, on_topic in run["corrections"].items():
                if store.has("c", url):
                    store.correct("c", Correction(url, on_topic=on_topic))
        replay()
