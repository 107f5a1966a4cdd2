"""The options that `t2s classify` and `t2s recluster` share."""

import argparse
from pathlib import Path
from typing import get_args

from t2s_project.scoring.spec import Strategy


def add_filing_arguments(parser: argparse.ArgumentParser, default: str) -> None:
    """`default` says in words whose taxonomy and ontologies apply when none is given."""
    parser.add_argument(
        "--taxonomy", type=Path, metavar="FILE", help=f"a subject tree (default: {default})"
    )
    parser.add_argument(
        "--ontology",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"an OWL, RDFS, SKOS or OBO ontology; may be repeated (default: {default}). "
        "Without --taxonomy, its class tree is the taxonomy",
    )
    parser.add_argument(
        "--fetch-imports",
        action="store_true",
        help="download the ontologies' imports that are not found among local files",
    )
    parser.add_argument(
        "--strategy",
        choices=get_args(Strategy),
        help="t2s: this project's measures; paper: the published formulas; bfs files as t2s does",
    )
    parser.add_argument(
        "--model",
        metavar="NAME",
        help="add sentence embeddings from this ONNX model, a Hugging Face name or a folder; "
        "needs t2s-crawler[neural]",
    )
