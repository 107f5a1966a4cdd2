"""The options that say what the topic is, shared by `t2s crawl` and `t2s topic`."""

import argparse
from pathlib import Path
from typing import get_args

from t2s_project.scoring.spec import Adaptation, Measure, Strategy


def add_topic_arguments(parser: argparse.ArgumentParser) -> None:
    """Every option defaults to None, so that a resumed crawl can tell what was given."""
    _add_description(parser.add_argument_group("the topic"))
    _add_knowledge(parser.add_argument_group("knowledge"))
    _add_scoring(parser.add_argument_group("scoring"))


def _add_description(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--language",
        metavar="CODE",
        help="the topic's language, as an ISO 639-1 code (default: the query's, else en)",
    )
    for flag, dest, metavar, purpose in (
        ("--class", "classes", "PATH", "a taxonomy class that is on topic"),
        ("--concept", "concepts", "IRI|LABEL", "an ontology concept that is on topic"),
        ("--exclude-concept", "excluded_concepts", "IRI|LABEL", "a concept that is off topic"),
        ("--like", "like", "URL|FILE", "an example of a page that is on topic"),
        ("--unlike", "unlike", "URL|FILE", "an example of a page that is off topic"),
    ):
        group.add_argument(
            flag, dest=dest, action="append", metavar=metavar, help=f"{purpose}; may be repeated"
        )
    group.add_argument(
        "--wikipedia", metavar="CATEGORY", help="a Wikipedia category whose articles are on topic"
    )
    group.add_argument(
        "--wikipedia-api",
        metavar="URL",
        help="the api.php that --wikipedia asks (default: Wikipedia in the topic's language)",
    )
    group.add_argument(
        "--topic", type=Path, metavar="FILE", help="a topic file from `t2s topic --save`"
    )


def _add_knowledge(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--taxonomy", type=Path, metavar="FILE", help="a subject tree (default: the general one)"
    )
    group.add_argument(
        "--ontology",
        type=Path,
        action="append",
        metavar="FILE",
        help="an OWL, RDFS, SKOS or OBO ontology; may be repeated (default: the shipped ones)",
    )
    group.add_argument(
        "--fetch-imports",
        action="store_true",
        default=None,
        help="download the ontologies' imports that are not found among local files",
    )


def _add_scoring(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--strategy",
        choices=get_args(Strategy),
        help="t2s (default); paper: the published formulas; bfs: follow links breadth-first",
    )
    group.add_argument(
        "--measure",
        choices=get_args(Measure),
        help="which concepts count beside a target: none (single), its super- and subclasses "
        "(taxonomic), those joined by a property (relational) or both (total) "
        "(default: all under it in full, and their relations half)",
    )
    group.add_argument(
        "--threshold",
        type=float,
        metavar="X",
        help="the least relevance of an on-topic page, 0 to 1 (default: 0.5)",
    )
    group.add_argument(
        "--adapt",
        choices=get_args(Adaptation),
        help="how the crawl's own pages reweight the topic: by information gain, by ratio of "
        "sum of information, or not at all (default: ig)",
    )
    group.add_argument(
        "--model",
        metavar="NAME",
        help="add sentence embeddings from this ONNX model, a Hugging Face name or a folder; "
        "needs t2s-crawler[neural]",
    )
