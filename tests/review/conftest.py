import json
import shutil
from copy import copy

import pytest

from t2s_project.cli.main import main
from t2s_project.knowledge.load import load_knowledge
from t2s_project.store.store import Store
from tests.filing.conftest import Crawl, crawl, pages  # noqa: F401

CAT = "cat predator jungle prey spots hunts claws rainforest cubs fur"
CAR = "car engine saloon dealer coupe luxury cylinders gearbox showroom sedan"
TAX = "tax income refund deduction payroll audit invoice revenue ledger budget"


@pytest.fixture(scope="session")
def finished(tmp_path_factory, pages):  # noqa: F811
    """A finished crawl for "jaguar", which has kept the cars too."""
    texts = pages("cat", CAT, 14, "jaguar jaguar") | pages("car", CAR, 14, "jaguar jaguar")
    with Store.open(tmp_path_factory.mktemp("review"), create=True) as store:
        made = Crawl(store, load_knowledge(), "jaguar")
        made.add(texts | pages("tax", TAX, 14), depth=1).refile()
    return made


@pytest.fixture
def stored(finished, tmp_path):
    """A copy for one test to change."""
    with Store.open(shutil.copytree(finished.data, tmp_path / "data")) as store:
        made = copy(finished)
        made.store, made.data = store, store.data
        yield made


@pytest.fixture
def t2s(stored, capsys):
    def run(*arguments, status=0):
        found = main([*map(str, arguments), "--data", str(stored.data)])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return run


def kept(stored):
    """How many pages of each folder are in the feeds."""
    folders = [page.url.split("/")[3] for page in stored.store.pages("c") if page.is_wanted]
    return {name: folders.count(name) for name in folders}


def state(stored):
    return [(p.url, p.relevance, p.on_topic, p.placement) for p in stored.store.pages("c")]


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def url(name, number):
    return f"http://site.test/{name}/{number}"
