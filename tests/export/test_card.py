"""The dataset card. `datasets` itself is too large a dependency, so these read what it reads."""

import csv
import json

import pytest
import yaml

from t2s_project.export.feeds import FORMATS, export
from t2s_project.export.folder import FeedOptions
from t2s_project.page.document import Stated


def config(out):
    settings = yaml.safe_load((out / ".huggingface.yaml").read_text())
    return settings["configs"][0]


@pytest.fixture(autouse=True)
def pages(store, record):
    stated = Stated(noai=True, license="<b>`Ours`</b>\n# only")
    owl = record("owl", date="2020-03-01", stated=stated, extra={"stars": 5})
    store.add("birds", [owl, record("tit", ("Science", "Birds", "Tits [UK]"), date="2021-01-02")])


@pytest.mark.parametrize("options", [FeedOptions(), FeedOptions(chunks=100)])
@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_it_names_every_feed_and_column(store, out, format, options):
    export(store, "birds", out, format, options, since=0)
    [split] = config(out)["data_files"]
    assert {path for each in split["path"] for path in out.glob(each)} == {
        *out.rglob(f"*.{format}")
    }
    with (out / f"Science/Birds.{format}").open() as file:
        row = next(csv.DictReader(file) if format == "csv" else map(json.loads, file))
    assert {column["name"] for column in config(out)["features"]} == row.keys()


def test_it_describes_the_pages_and_their_text_stays_text(store, out):
    export(store, "birds", out)
    _, head, body = (out / "_README.markdown").read_text().split("---\n")
    assert yaml.safe_load(head)["configs"] == [config(out)]
    facts = "`birds`", "2 pages in 2 files", "2020-03-01 to 2021-01-02", "`example.org`: 2 pages"
    facts += "`` <b>`Ours`</b> # only ``: 1 page", "`ai-train`: 1 page"
    assert [fact for fact in facts if fact not in body] == []


def test_other_records_give_other_settings_so_that_no_cache_is_believed(store, out):
    export(store, "birds", out)
    before = config(out)
    export(store, "birds", out, options=FeedOptions(text="markdown"))
    assert config(out) != before


@pytest.mark.parametrize("was_ours", [False, True])
def test_a_card_of_the_users_stays(store, out, was_ours):
    export(store, "birds", out) if was_ours else out.mkdir()
    (out / "_README.markdown").write_text("mine")
    for format in ("jsonl", "jsonl", "parquet", "markdown"):
        export(store, "birds", out, format)
        assert (out / "_README.markdown").read_text() == "mine"


def test_only_feeds_have_the_suffix_of_a_format(store, out):
    export(store, "birds", out)
    suffixes = {file.suffix for file in out.rglob("*")}
    assert suffixes & {format.suffix for format in FORMATS.values()} == {".jsonl"}


def test_extra_has_the_type_of_its_values_in_json_lines(store, record, out):
    store.add("birds", [record("long", extra={"truncated": True, "stars": 4.5})])
    export(store, "birds", out)
    fields = {field["name"]: field["dtype"] for field in config(out)["features"][-1]["struct"]}
    assert fields == {"stars": "float64", "truncated": "bool"}
