"""What the page's corrections rest on."""

import pytest

from t2s_project.cli.main import main
from t2s_project.clusters import refile
from t2s_project.errors import InputError
from t2s_project.knowledge.readers.source import read_source
from t2s_project.store.model import Correction
from t2s_project.store.store import Store
from tests.web.sample import CRAWL


def test_the_latest_word_on_any_copy_holds_for_all(data):
    with Store.open(data) as store:
        copy = next(page for page in store.pages(CRAWL) if page.duplicate_of)
        store.correct(CRAWL, Correction(copy.url, ("Mine",), False))
        store.correct(CRAWL, Correction(copy.duplicate_of, on_topic=True))
        for _ in ("at once", "after filing"):
            pages = store.with_copies(store.page(copy.id))
            assert [(p.on_topic, p.placement.path) for p in pages] == [(True, ("Mine",))] * 2
            refile.follow_answers(store, CRAWL)
        assert store.forget_correction(CRAWL, copy.duplicate_of)
        assert list(store.corrections(CRAWL)) == []


def test_filing_that_is_under_way_does_not_undo_a_newer_correction(data, monkeypatch):
    file_pages = refile.file_pages

    def corrected_meanwhile(*arguments):
        store.correct(CRAWL, Correction(store.page(1).url, ("Mine",)))
        file_pages(*arguments)

    monkeypatch.setattr(refile, "file_pages", corrected_meanwhile)
    with Store.open(data) as store:
        refile.recluster(store, CRAWL)
        assert store.page(1).placement.path == ("Mine",)


def test_rejudge_says_that_old_verdicts_rest_and_can_withdraw_them(data, capsys):
    with Store.open(data) as store:
        moved, query = store.page(2).url, store.crawl(CRAWL).query
        store.correct(CRAWL, Correction(store.page(1).url, on_topic=True))
        store.correct(CRAWL, Correction(moved, ("Mine",), True))
        main(["rejudge", "chess", "--data", str(data), "--dry-run"])
        assert f"2 answers for {query!r} will rest" in capsys.readouterr().err
        main(["rejudge", "chess", "--data", str(data), "--forget-verdicts"])
        main(["rejudge", query, "--data", str(data)])
        assert list(store.corrections(CRAWL)) == [Correction(moved, ("Mine",))]


def test_the_store_is_never_opened_as_a_users_file(stored, tmp_path):
    (tmp_path / "tree.txt").symlink_to(stored / "store.sqlite")
    for path in (tmp_path / "tree.txt", stored / "store.sqlite-shm"):
        with pytest.raises(InputError, match="a database"):
            read_source(path)
