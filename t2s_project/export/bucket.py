"""A prefix in an S3 bucket as an output folder. Feeds are staged on disk; the manifest goes last.

Each object that T2S puts has its SHA-256 as metadata. One without it is somebody else's, or has
been replaced. A journal lists what an export is about to put, for the next one if it is killed.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import json

from t2s_project.errors import InputError, T2SError
from t2s_project.export.folder import (
    MANIFEST,
    STAGING,
    Feed,
    Manifest,
    Output,
    decode_manifest,
    in_the_way,
)
from t2s_project.paths import bucket_and_key, local_path

_SHA256 = "t2s-sha256"
_THREADS = 8
_SLIPS = "NoSuchBucket", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken"
_SETTINGS = {
    "endpoint_url": "AWS_ENDPOINT_URL",
    "region_name": "AWS_REGION_NAME",
    "aws_access_key_id": "AWS_ACCESS_KEY_ID",
    "aws_secret_access_key": "AWS_SECRET_ACCESS_KEY",
    "aws_session_token": "AWS_SESSION_TOKEN",
}


def s3_client(settings: Any = None) -> Any:
    """By Scrapy's AWS_ settings; what they leave open, boto3 finds in its own ways."""
    try:
        import boto3
        from botocore.config import Config
    except ImportError:
        raise InputError('s3:// needs boto3. In a clone of T2S, run: pip install ".[s3]"') from None
    from t2s_project.config.settings import load_settings

    settings = settings or load_settings()
    given = {option: settings[name] or None for option, name in _SETTINGS.items()}
    # Many other makers' servers refuse the checksums that boto3 adds by default.
    config = Config(
        connect_timeout=10,
        retries={"mode": "standard"},
        request_checksum_calculation="when_required",
    )
    try:
        return boto3.Session().client("s3", config=config, **given)
    except ValueError as error:
        raise InputError(f"Cannot use S3: {error}") from None


@contextmanager
def s3_errors(failure: str) -> Iterator[None]:
    """Turn boto3's errors into ours, which start with these words."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith(("boto", "s3transfer", "urllib3")):
            why = re.sub(r"(?<=://)[^/\s]*@", "", str(error))  # an endpoint may hold a password
            raise T2SError(f"{failure}: {why}") from None
        raise


def check_access(client: Any, bucket: str, key: str, failure: str) -> None:
    """Raise InputError for a wrong server, key or bucket. Keys that may only put objects pass."""
    try:
        with s3_errors(failure):
            try:
                client.get_object(Bucket=bucket, Key=key)["Body"].close()
            except client.exceptions.ClientError as error:
                if error.response["Error"]["Code"] in _SLIPS:
                    raise
    except T2SError as error:
        raise InputError(str(error)) from None


def destination(given: str | PathLike[str], settings: Any = None) -> "Path | Bucket":
    """What `--out` names."""
    return Bucket(*place, settings) if (place := bucket_and_key(given)) else local_path(given)


class Bucket:
    def __init__(self, name: str, prefix: str, settings: Any = None) -> None:
        self._name, self._settings = name, settings
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")

    def __str__(self) -> str:
        return self / ""

    def __truediv__(self, path: str) -> str:
        return f"s3://{self._name}/{self._prefix}{path}"

    def check(self) -> None:
        """Raise InputError unless objects can be put here."""
        try:
            with s3_errors(f"Cannot export to {self}"):
                self.write(probe := f"{STAGING}-probe", b"")
                self.delete(probe)
        except T2SError as error:
            raise InputError(str(error)) from None

    def manifest(self, path: str = MANIFEST) -> Manifest | None:
        with s3_errors(f"Cannot read {self / path}"):
            found = self._find("get_object", path)
            return decode_manifest(found["Body"].read(), self / path) if found else None

    def sha256(self, path: str) -> str | None:
        """None if there is no such object, and empty if T2S has not put it."""
        found = self._find("head_object", path)
        metadata = {k.lower(): v for k, v in found["Metadata"].items()} if found else None
        return None if metadata is None else metadata.get(_SHA256, "")

    def write(self, path: str, data: bytes) -> None:
        self._client.put_object(**self._at(path), Body=data)

    def upload(self, feed: Feed, file: Path) -> None:
        more = {"Metadata": {_SHA256: feed.sha256}}
        self._client.upload_file(str(file), **self._at(feed.path), ExtraArgs=more)

    def copy(self, path: str, target: str) -> None:
        self._client.copy(self._at(path), **self._at(target))

    def delete(self, path: str) -> None:
        self._client.delete_object(**self._at(path))

    @contextmanager
    def exporting(self, set_aside: bool) -> Iterator["Upload"]:
        with TemporaryDirectory(prefix="t2s-") as scratch, s3_errors(f"Cannot export to {self}"):
            yield Upload(self, Path(scratch), set_aside)

    @cached_property
    def _client(self) -> Any:
        return s3_client(self._settings)

    def _at(self, path: str) -> dict[str, str]:
        return {"Bucket": self._name, "Key": self._prefix + path}

    def _find(self, method: str, path: str) -> Any:
        try:
            return getattr(self._client, method)(**self._at(path))
        except self._client.exceptions.ClientError as error:
            if error.response["Error"]["Code"] not in ("404", "NoSuchKey"):
                raise
            return None


class Upload(Output):
    def __init__(self, bucket: Bucket, scratch: Path, set_aside: bool) -> None:
        super().__init__(scratch, set_aside)
        self._bucket = bucket

    def _replaceable(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self._bucket.sha256(path) != ""]

    def publish(self, manifest: Manifest) -> list[str]:
        """Put the feeds that differ. Returns the stale ones that stay, having been replaced."""
        bucket, staged, current = self._bucket, self._staged(manifest), manifest.feeds()
        earlier = filter(None, (bucket.manifest(), bucket.manifest(STAGING)))
        ours = {path: feed for each in earlier for path, feed in each.feeds().items()}
        stale = {path: feed for path, feed in ours.items() if path not in current}
        paths = [*staged, *stale]
        there = dict(zip(paths, _each(bucket.sha256, paths), strict=True))
        for path in (path for path in staged if there[path] == ""):
            if not (path in ours and self._sets_aside):
                raise in_the_way(bucket / path, is_ours=path in ours)
            bucket.copy(path, self._name_aside(path))
        journal = Manifest(1, manifest.crawl, "", {}, cards=[*(stale | current).values()])
        bucket.write(STAGING, json.encode(journal))
        changed = [path for path in staged if there[path] != current[path].sha256]
        _each(lambda path: bucket.upload(current[path], self._part(path)), changed)
        _each(bucket.delete, filter(there.get, stale))
        bucket.write(MANIFEST, manifest.encoded())
        bucket.delete(STAGING)
        return [path for path in stale if there[path] == ""]


def _each(call: Callable[[Any], Any], values: Iterable[Any]) -> list[Any]:
    with ThreadPoolExecutor(_THREADS) as threads:
        return list(threads.map(call, values))
