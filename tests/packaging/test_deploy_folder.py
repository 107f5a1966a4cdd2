"""deploy/: its files under the real tools, and its commands on three network namespaces."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from t2s_project.config.settings import apply_file, load_settings
from tests.support.processes import ROOT

PACKAGES = ("t2s_project", "taxonomy", "ontologies")


def tool(*words, **more):
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    return subprocess.run(words, capture_output=True, text=True, **more)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can build without user namespaces")
def test_buildah_reads_the_dockerfile_and_copies_only_the_sources(tmp_path):
    """There is no base image here, so the RUN lines are left out. Nothing is pulled."""
    recipe, image = tmp_path / "Dockerfile", tmp_path / "image"
    text = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", "")
    recipe.write_text(re.sub(r"^RUN .*", "", text, flags=re.M))
    buildah = ["buildah", "--storage-driver=vfs", f"--root={tmp_path}/s", f"--runroot={tmp_path}/r"]
    build = ["build", "--pull-never", "--from=scratch", "--isolation=chroot", "--tag=t2s"]
    said = tool(*buildah, *build, "--file", recipe, "--output", image, ROOT)
    assert said.returncode == 0, said.stderr

    def files(folder):
        paths = (path for name in PACKAGES for path in (folder / name).rglob("*"))
        return {path.relative_to(folder) for path in paths if path.is_file()}

    assert files(image / "src") == {p for p in files(ROOT) if "__pycache__" not in p.parts}
    config = json.loads(tool(*buildah, "inspect", "--type=image", "t2s").stdout)["OCIv1"]["config"]
    assert (config["User"], config["Entrypoint"]) == ("10001", ["t2s"])
    assert f"HOME={config['WorkingDir']}" in config["Env"]


def test_compose_reads_its_file_and_demands_a_password(tmp_path):
    folder = shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    example = (folder / "env.example").read_text()
    (folder / ".env").write_text(example)
    assert "set it in .env" in tool("docker-compose", "config", cwd=folder).stderr
    (folder / ".env").write_text(example.replace("REDIS_PASSWORD=", "REDIS_PASSWORD=sesame"))
    services = yaml.safe_load(tool("docker-compose", "config", cwd=folder).stdout)["services"]
    assert services.keys() == {"redis", "home", "worker", "web"}
    assert services["worker"]["environment"]["T2S_REDIS_URL"] == "redis://:sesame@redis:6379/0"
    assert services["worker"]["command"][:3] == ["crawl", "--crawl", "raptors"]
    assert apply_file(load_settings(), folder / "crawl.toml")["every"] == "24h"


@pytest.mark.parametrize("unit", sorted((ROOT / "deploy/systemd").iterdir()), ids=lambda p: p.name)
def test_systemd_accepts_the_unit(unit, tmp_path):
    text = unit.read_text().replace("/opt/t2s/bin", str(Path(sys.executable).parent))
    (copy := tmp_path / unit.name).write_text(text)
    said = tool("systemd-analyze", "verify", copy)
    assert (said.returncode, "t2s-" in said.stderr) == (0, False), said.stderr
    # Under ProtectHome, the models and caches need a home that the unit may write to.
    assert {"Environment=HOME=/var/cache/t2s", "CacheDirectory=t2s"} <= set(text.splitlines())


def test_the_feeds_in_s3_stay_true_through_the_faults(network):
    if not all(map(shutil.which, ("redis-server", "swift-proxy-server", "memcached"))):
        pytest.skip("Redis, OpenStack Swift or memcached is not installed")
    own = sys.executable, "-m", "benchmarks.nodes", "--pages=45", f"--network={network.number}"
    said = tool(*network.inside("hub"), *own, cwd=ROOT)
    assert said.returncode == 0, said.stdout + said.stderr
    assert said.stdout.count("the feeds equal the sites") == 4
