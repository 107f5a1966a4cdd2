import pytest

from t2s_project.scoring.placement import ConceptMatch, Placement, Scores
from t2s_project.store.records import Record, pack_body, pack_text
from t2s_project.store.store import CrawlInfo, Store


def _record(name, path=("Science", "Birds"), text="Birds have feathers.", **fields):
    body = f"<title>{name}</title><main><h2>About</h2><p>{text}</p></main>".encode()
    concepts = (ConceptMatch("urn:x:Bird", "Bird", 0.5),)
    defaults = {
        "url": f"https://example.org/{name}",
        "title": name,
        "fetched_at": 1000.0,
        "language": "en",
        "relevance": 0.75,
        "on_topic": True,
        "headers": {"content-type": "text/html; charset=utf-8", "content-encoding": "gzip"},
        "placement": Placement(path, Scores(0.5, 0.25, 0.125, 0.3), concepts),
    }
    return Record(body=pack_body(body), text=pack_text(text), **defaults | fields)


@pytest.fixture
def record():
    return _record


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "data", create=True) as store:
        store.save_crawl(CrawlInfo("birds", "birds"))
        yield store


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
