"""Which Python ./run chooses."""

import shutil
import subprocess

from tests.support.processes import ROOT


def test_a_python_without_wheels_is_passed_over(tmp_path):
    for name in ("run", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (programs := tmp_path / "bin").mkdir()
    for name in ("bash", "cat", "cksum", "dirname"):
        (programs / name).symlink_to(shutil.which(name))

    def run(**versions):
        for name, version in versions.items():
            script = (
                f'[ "$1" = -V ] && echo Python {version} || {{ echo {name} "$@" >&2; exit 9; }}'
            )
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        command, env = [tmp_path / "run", "--version"], {"PATH": str(programs)}
        return subprocess.run(command, env=env, capture_output=True, text=True).stderr

    assert "needs Python 3.11 to 3.14" in run(python3="3.15.0", python="3.9.6")
    assert "python3.13 -m venv" in run(**{"python3.13": "3.13.2"})
