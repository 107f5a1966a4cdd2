"""A real S3-compatible server on loopback: OpenStack Swift with its s3api, as Debian builds it."""

import json
import os
import pwd
import shutil
import socket
import subprocess
from itertools import count

import pytest

from tests.support.processes import free_port, until

_KINDS = ("account", "container", "object")
_RINGS = """
import sys
from swift.common.ring import RingBuilder
for kind, port in zip(("account", "container", "object"), sys.argv[1:]):
    ring = RingBuilder(2, 1, 1)
    ring.add_dev(dict(id=0, region=1, zone=1, ip="127.0.0.1", port=int(port), device="d", weight=1,
                      replication_ip="127.0.0.1", replication_port=int(port)))
    ring.rebalance()
    ring.get_ring().save(f"{kind}.ring.gz")
"""
_PROXY = """
[pipeline:main]
pipeline = catch_errors gatekeeper cache listing_formats s3api tempauth copy slo proxy-server
[filter:cache]
use = egg:swift#memcache
memcache_servers = 127.0.0.1:{cache}
connect_timeout = 10
io_timeout = 10
[filter:s3api]
use = egg:swift#s3api
[filter:tempauth]
use = egg:swift#tempauth
user_test_tester = secret .admin
""" + "".join(
    f"[filter:{name}]\nuse = egg:swift#{name}\n"
    for name in ("catch_errors", "gatekeeper", "listing_formats", "copy", "slo")
)


class S3Server:
    def __init__(self, folder, host="127.0.0.1"):
        if not (shutil.which("swift-proxy-server") and shutil.which("memcached")):
            pytest.skip("OpenStack Swift or memcached is not installed")
        (folder / "d").mkdir()
        ports = {kind: free_port() for kind in (*_KINDS, "proxy", "cache")}
        rings = ["/usr/bin/python3", "-I", "-c", _RINGS, *(str(ports[kind]) for kind in _KINDS)]
        subprocess.run(rings, cwd=folder, check=True)
        self._folder, self._numbers = folder, count()
        self._ports, hosts = ports, dict.fromkeys(ports, "127.0.0.1") | {"proxy": host}
        self._processes = [self._start(kind, hosts[kind], ports[kind]) for kind in ports]
        try:
            until(lambda: all(_listens(hosts[kind], ports[kind]) for kind in ports))
        except BaseException:
            self.close()
            raise
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://{host}:{ports['proxy']}",
            "AWS_ACCESS_KEY_ID": "test:tester",
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "no_proxy": host,
        }

    def new_bucket(self):
        return TestBucket(self.environment, f"corpus{next(self._numbers)}")

    def close(self):
        for process in self._processes:
            process.kill()
            process.wait()

    def _start(self, kind, host, port):
        folder, user = self._folder, pwd.getpwuid(os.getuid()).pw_name
        if kind == "cache":
            return subprocess.Popen(["memcached", "-l", host, "-p", str(port), "-u", user])
        pipeline = f"[pipeline:main]\npipeline = {kind}-server\n"
        pipeline = _PROXY.format(**self._ports) if kind == "proxy" else pipeline
        (configuration := folder / f"{kind}.conf").write_text(
            f"[DEFAULT]\nbind_ip = {host}\nbind_port = {port}\nworkers = 0\nswift_dir = {folder}\n"
            f"devices = {folder}\nmount_check = false\nuser = {user}\nfallocate_reserve = 0\n"
            f"{pipeline}[app:{kind}-server]\nuse = egg:swift#{kind}\naccount_autocreate = true\n"
            "node_timeout = 60\nconn_timeout = 30\n"
        )
        with (folder / f"{kind}.log").open("w") as log:
            command = [f"swift-{kind}-server", configuration, "--verbose"]
            return subprocess.Popen(command, stdout=log, stderr=log, env={"PATH": os.defpath})


class TestBucket:
    __test__ = False

    def __init__(self, environment, name):
        import boto3
        from botocore.config import Config

        self.name, self.uri = name, f"s3://{name}"
        self.client = boto3.Session(
            environment["AWS_ACCESS_KEY_ID"],
            environment["AWS_SECRET_ACCESS_KEY"],
            None,
            "us-east-1",
        ).client(
            "s3",
            endpoint_url=environment["AWS_ENDPOINT_URL"],
            config=Config(request_checksum_calculation="when_required", proxies={}),
        )
        self.client.create_bucket(Bucket=name)

    def objects(self):
        listed = self.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        return [each["Key"] for each in listed]

    def read(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def write(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def feeds(self):
        keys = [key for key in self.objects() if key.endswith(".jsonl")]
        return [json.loads(line) for key in keys for line in self.read(key).splitlines()]


def _listens(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
