"""Nodes in network namespaces, on one switch. This host's own network is left alone."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

HUB = "10.77.0.1"  # it has the next two addresses too
NODES = {"a": "10.77.0.11", "b": "10.77.0.12", "c": "10.77.0.13"}


class Network:
    def __init__(self, number):
        self.number = number

    @contextmanager
    def made(self):
        with ExitStack() as stack:
            for node in ("hub", *NODES):
                adding = ["ip", "netns", "add", self._name(node)]
                if not shutil.which("ip") or subprocess.run(adding, capture_output=True).returncode:
                    pytest.skip("network namespaces cannot be made here")
                stack.callback(subprocess.run, ["ip", "netns", "delete", self._name(node)])
                self._ip(node, "link set lo up")
            self._ip("hub", "link add switch up type bridge")
            for last in (1, 2, 3):
                self._ip("hub", f"address add 10.77.0.{last}/24 dev switch")
            for node, address in NODES.items():
                peer = f"peer eth0 netns {self._name(node)}"
                self._ip("hub", f"link add port-{node} up master switch type veth {peer}")
                self._ip(node, f"address add {address}/24 dev eth0")
                self._ip(node, "link set eth0 up")
            yield self

    def inside(self, node):
        """A prefix for a command."""
        return ["ip", "netns", "exec", self._name(node)]

    def link(self, node, state):
        self._ip("hub", f"link set port-{node} {state}")

    def _name(self, node):
        return f"t2s-{self.number}-{node}"

    def _ip(self, node, words):
        subprocess.run(["ip", "-n", self._name(node), *words.split()], check=True)
