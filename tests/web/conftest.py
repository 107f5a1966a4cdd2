from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from t2s_project.service.data_folder import DataFolder
from t2s_project.web.access import Access
from t2s_project.web.server import create_app


@contextmanager
def client_of(data):
    app = create_app(DataFolder(data), Access())
    with TestClient(app, base_url="http://127.0.0.1:8000") as client:
        yield client


@pytest.fixture(scope="session")
def client(stored):
    with client_of(stored) as client:
        yield client


@pytest.fixture
def own_client(tmp_path):
    """A server of this test's folder, which is empty unless `data` has filled it."""
    with client_of(tmp_path / "t2s-data") as client:
        yield client
