#!/usr/bin/env bash
# Pins the dependencies of pyproject.toml, for every platform and Python 3.11 and later. Needs uv.
set -euo pipefail
cd "$(dirname "$0")/.."
lock() { uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate "$@"; }
lock --output-file requirements.txt
lock --extra mcp --constraint requirements.txt --output-file requirements-mcp.txt
lock --extra dev --constraint requirements-mcp.txt --no-emit-package t2s-crawler --output-file requirements-dev.txt
