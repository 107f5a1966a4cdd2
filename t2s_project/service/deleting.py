"""Deleting a crawl: its queue, its pages and the server's files on it."""

from t2s_project.collector.home import home_fields
from t2s_project.errors import InputError
from t2s_project.frontier.crawl import DELETED
from t2s_project.frontier.frontier import Frontier
from t2s_project.runner.connect import open_server, remembered_url, shared_url
from t2s_project.service.folder import Folder
from t2s_project.service.orders import Seen
from t2s_project.service.steering import is_at_work, require
from t2s_project.store.locks import while_idle

_RUNNING = "The crawl is running. Stop it before you delete it."


def delete(folder: Folder, name: str, seen: Seen) -> None:
    """Redis goes first: from a store that is left, a crawl can be resumed or deleted again."""
    if is_at_work(folder, name):
        raise InputError(_RUNNING)
    with folder.jobs(name).turn:
        require(folder, name, seen)
        if name in folder.crawl_names():
            with while_idle(folder.data, name):
                if folder.watch(name).has_redis():
                    _delete_queue(folder, name)
                with folder.store(name) as store:
                    store.delete_crawl(name)
        folder.forget(name)


def _delete_queue(folder: Folder, name: str) -> None:
    """On a shared Redis, only the crawl's home may."""
    url = shared_url(folder.settings) or remembered_url(folder.data, name)
    with open_server(folder.settings, url, folder.data) as server:
        frontier = Frontier(server, name)
        if not frontier.attach():
            return
        state, (store_id, place) = frontier.state(), home_fields(folder.data)
        if url and (state.home != store_id or state.home_place not in ("", place)):
            return
        if frontier.id != DELETED and frontier.status().workers:
            raise InputError(_RUNNING)
        frontier.delete()
