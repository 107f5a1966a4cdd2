"""Finding a page's original among all the pages that any worker has read."""

from t2s_project.frontier.scripts import Keyspace, OutageError
from t2s_project.page.duplicates import Fingerprint, is_near


def find_original(keys: Keyspace, url: str, mark: Fingerprint) -> str | None:
    """The URL of an earlier exact or near copy. The page is registered for later ones to find."""
    if not mark.bands:
        return None
    digest = mark.digest.hex()
    try:
        candidates = keys.run(
            "twins",
            url=url,
            print=f"{digest} {mark.sketch.hex()}",
            keys=[digest, *(band.hex() for band in mark.bands)],
        )
    except OutageError:
        return None  # better a copy in the feeds than a worker that waits with its hosts' turns
    for other, known in candidates or ():
        other_digest, _, sketch = known.partition(" ")
        if other_digest == digest or is_near(mark.sketch, bytes.fromhex(sketch)):
            return str(other)
    return None
