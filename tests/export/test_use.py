"""--use, through each front end."""

import io
import json
import zipfile

import pytest

from t2s_project.api import InputError, open_store
from t2s_project.cli.main import main
from t2s_project.page.document import Stated
from t2s_project.store.rights import amend_policies
from tests.web.conftest import client_of


def test_every_front_end_leaves_out_the_same_pages(store, record):
    unread = record("unread", url="https://example.net/")
    store.add("birds", [record("free"), record("noai", stated=Stated(noai=True)), unread])
    amend_policies(store, "birds", {"https://example.org": {"robots": [], "tdmrep": []}})
    with open_store(store.data) as corpus:
        assert [page["title"] for page in corpus.pages(use="search")] == ["free", "noai"]
        assert [page["title"] for page in corpus.pages(use="ai-input")] == ["free"]
        with pytest.raises(InputError, match="not a use"):
            corpus.pages(use="ai")
    with client_of(store.data) as client:
        for path in ("/api/crawls/birds/export", "/crawls/birds/export"):
            answer = client.get(path, params={"format": "jsonl", "use": "ai-train"})
            archive = zipfile.ZipFile(io.BytesIO(answer.content))
            assert json.loads(archive.read("birds/Science/Birds.jsonl"))["title"] == "free"
            assert "birds/_README.markdown" in archive.namelist()
            assert client.get(path, params={"format": "jsonl", "use": "ai"}).status_code == 400
        assert client.get("/api/crawls/birds/export?use=ai-train&use=search").status_code == 400


def test_classify_reads_a_pages_markup(tmp_path, capsys):
    head = '<meta name="robots" content="noai"><meta name="license" content="CC0">'
    (tmp_path / "owl.html").write_text(f"<title>Owls</title>{head}<p>Owls hunt at night.")
    main(["classify", str(tmp_path / "owl.html"), "--json"])
    page = json.loads(capsys.readouterr().out)
    assert (page["opt_outs"][:2], page["license"]) == (["ai-input", "ai-train"], "CC0")


def test_nothing_that_refuses_the_use_stays_in_the_folder_unsaid(store, record, out, capsys):
    store.add("birds", [record("free"), record("noai", stated=Stated(noai=True))])
    amend_policies(store, "birds", {"https://example.org": {"robots": [], "tdmrep": []}})
    command = ["export", "--data", str(store.data), "--out", str(out)]
    assert main([*command, "--use", "ai-train", "--use", "search"]) == 2
    main([*command, "--format", "csv"])
    main([*command, "--use", "ai-train", "--since", "1970-01-01"])
    said = capsys.readouterr().err
    assert "csv feeds were written without --use ai-train" in said and "1 only as `gone`" in said
