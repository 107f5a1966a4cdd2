"""t2s recluster: file a stored crawl again, without fetching."""

import argparse

from t2s_project.cli.filing_options import add_filing_arguments, knowledge_from
from t2s_project.cli.output import say, show, show_json
from t2s_project.clusters.refile import recluster
from t2s_project.clusters.tree import cluster_tree
from t2s_project.errors import InputError
from t2s_project.knowledge.load import load_knowledge, unpack
from t2s_project.knowledge.model import Knowledge
from t2s_project.store.locks import crawl_lock
from t2s_project.store.model import Selection
from t2s_project.store.store import Store
from t2s_project.text.embeddings import load_encoder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, if the folder holds several")
    add_filing_arguments(parser, "the crawl's")
    parser.add_argument(
        "--shipped", action="store_true", help="go back to the shipped taxonomy and ontologies"
    )
    parser.add_argument(
        "--reread",
        action="store_true",
        help="first read each page's text, title and date again from its stored body",
    )
    parser.add_argument(
        "--all", action="store_true", help="count off-topic and duplicate pages too"
    )
    parser.add_argument("--json", action="store_true", help="print each cluster as a JSON line")


def run(args: argparse.Namespace) -> int:
    if args.shipped and (args.taxonomy or args.ontology):
        raise InputError("--shipped cannot go with --taxonomy or --ontology.")
    with Store.open(args.data) as store:
        crawl = store.choose_crawl(args.crawl)
        if args.model:
            load_encoder(args.model)  # a wrong name must fail before the crawl takes it on
        with crawl_lock(store.data, crawl, "store"):
            knowledge = _knowledge(args, store, crawl)
            if args.reread:
                _reread(store, crawl)
            recluster(store, crawl, knowledge=knowledge, strategy=args.strategy, model=args.model)
        if args.json:
            for path, pages in store.cluster_counts(crawl, Selection(wanted=not args.all)).items():
                show_json({"cluster": "/".join(path), "cluster_path": path, "pages": pages})
        elif tree := cluster_tree(store, crawl, everything=args.all, limit=60):
            show(tree)
        counts = store.counts(crawl)
    say(f"Filed {counts.pages:,} pages again; {counts.wanted:,} are on topic and not duplicates.")
    say("`t2s export --out DIR` writes the feeds.")
    return 0


def _reread(store: Store, crawl: str) -> None:
    from t2s_project.collector.reread import reread  # slow, for Scrapy

    changed, unread = reread(store, crawl)
    say(f"Read the pages again: {changed:,} have another text.")
    if unread:
        say(f"{unread:,} cannot be read or are not to be stored now, and keep their text.")


def _knowledge(args: argparse.Namespace, store: Store, crawl: str) -> Knowledge | None:
    if not (args.taxonomy or args.ontology or args.shipped):
        return None
    given = knowledge_from(args)
    if args.ontology or args.shipped:
        return given
    # A new taxonomy leaves the crawl's ontologies in place. One in SKOS or OWL adds its concepts.
    shipped = {concept.iri for concept in load_knowledge().concepts}
    added = [concept for concept in given.concepts if concept.iri not in shipped]
    concepts = {c.iri: c for c in (*unpack(store.crawl(crawl).knowledge).concepts, *added)}
    return Knowledge(given.classes, tuple(concepts[iri] for iri in sorted(concepts)))
