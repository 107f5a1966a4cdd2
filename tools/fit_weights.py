"""Fit t2s_project/scoring/weights.json on the campus web, the encyclopedia and the manuals.

    python -m tools.fit_weights [--model Xenova/all-MiniLM-L6-v2] [--rounds 3] [--processes N]
    python -m tools.fit_weights --section

Each round replays every topic, then fits on all that the rounds have seen. The first has the
shipped weights, which also say what features each function has. The topics are dealt into folds,
and later rounds replay a topic with weights fitted on the other folds, so their figures are
cross-validated by topic. The weights that are written use all folds.

The weight of a page's section is fitted apart, by --section, on the three real webs: the others
have no sections. It prints each web's figures under the weight that the other two give.
"""

import argparse
import json
import pickle
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from msgspec import structs, to_builtins

from benchmarks.replay import Replay, parsed, redis, replay, show
from benchmarks.webs import REAL_WEBS, Task, tasks, web
from t2s_project.frontier.frontier import Frontier
from t2s_project.scoring import weights as shipped
from t2s_project.scoring.logistic import fit_logistic, sigmoids
from t2s_project.scoring.topic import neighbours, profile
from t2s_project.scoring.weights import Linear, Weights, load_weights, log_odds

FILE = Path(shipped.__file__).with_name("weights.json")
FOLDS = 4
# Each set's share of the fit.
SHARES = {
    "campus": 0.32, "campus-more": 0.1, "manuals": 0.12, "phrasings": 0.03,
    "phrasings-fitted": 0.07, "absent": 0.06,
    "main": 0.08, "narrow": 0.03, "other": 0.06, "further": 0.05, "fresh": 0.08,
}  # fmt: skip
REAL_SITES = 3  # times its share that the campus has in the links' fit: most of the web is like it
LINK_SPREAD = 0.45  # a tight prior, since a crawl seeks out the links that a large weight flatters
LOOKS = 30  # at the frontier, in one crawl
HUB, HUB_LINKS = 0.9, 4  # an off-topic page is worth up to this much for its new on-topic links
RECALL = 1.25  # the beta of the F-measure that sets the cut-off: a lost page is the worse fault
# Constants that are set by hand, with the other values that the last round tries.
CHECKED = {
    (neighbours, "USUAL_CRAWL"): (0.5, 0.8),
    (neighbours, "BETTER_CRAWL"): (0, 12),
    (profile, "ENOUGH_REJECTED"): (0.01, 0.5),
}

SECTION_WEIGHTS = (0.0, 1.0, 2.0, 3.0, 4.0, 5.0)

Table = dict[str, np.ndarray]


@dataclass
class Observed:
    """One crawl: its figures, a row for each page, and one for each queued link looked at."""

    task: Task
    figures: dict[str, float]
    pages: Table
    links: Table
    checks: dict[str, dict[str, float]]  # the figures with another value of a constant


def observe(task: Task, weights: Weights, model: str | None, is_last: bool) -> Observed:
    rows: list[dict[str, float]] = []
    chance, span = random.Random(0), task.size * (1 if task.web == "wiki" else 2)

    def watch(crawl: Replay, frontier: Frontier) -> None:
        made = len(crawl.requested)
        is_due = len(task.seeds) <= made <= span and made % max(span // LOOKS, 1) == 0
        if is_due and task.relevant and not task.irrelevant:
            rows.extend(_queued_links(crawl, frontier, chance))

    with redis() as server:
        crawl = replay(task, server, weights=weights, watch=watch, model=model)
    around, scorer = crawl.neighbourhoods(), crawl.scorer.model
    pages = []
    for url, sketch in crawl.originals.items():
        evidence, page = scorer.evidence(sketch), web(task.web).page(url)
        pages.append(
            {"limit": evidence.limit, "good": page in task.relevant}
            | {"counts": page in task.relevant | task.irrelevant or not task.irrelevant}
            | {"is_own_language": sketch.language == scorer.topic.spec.language}
            | evidence.features
            | scorer.adaptation(sketch)
            | {"section": scorer.section_odds(sketch, evidence, url)}
        )
    figures, checks = crawl.measure(around.relevances()), {}
    for (module, name), values in CHECKED.items() if is_last else ():
        for value in values:
            with patch.object(module, name, value):
                judged = around if module is neighbours else crawl.neighbourhoods()
                checks[f"{name} = {value}"] = crawl.measure(judged.relevances())
    return Observed(task, figures, _table(pages) | around.features(), _table(rows), checks)


def _queued_links(
    crawl: Replay, frontier: Frontier, chance: random.Random
) -> list[dict[str, float]]:
    """The best links, some good ones and some of any kind, each with what it is worth."""
    client, prefix = frontier.server.client, frontier.prefix
    origins = client.zrange(f"{prefix}best", 0, -1)
    queues = (client.zrange(f"{prefix}queue:{o.decode()}", 0, -1, withscores=True) for o in origins)
    ids = [key.decode() for key, _ in sorted((e for q in queues for e in q), key=lambda e: -e[1])]
    if not ids:
        return []
    chosen = [*ids[:12], *chance.choices(ids[:100], k=6), *chance.choices(ids, k=6)]
    site, wanted = web(crawl.task.web), crawl.task.relevant.difference(crawl.fetched)
    known = {link.url for url in crawl.originals for link in parsed(crawl.task.web, url).links}
    rows = []
    for url, signals in sorted(frontier.link_signals(sorted(set(chosen))).items()):
        document, good = parsed(crawl.task.web, url), site.page(url) in wanted
        new = (
            {site.page(link.url) for link in document.links if link.url not in known}
            if document
            else set()
        )
        worth = max(good, HUB * (1 - np.exp(-len(new & wanted) / HUB_LINKS)))
        rows.append(signals | {"look": len(crawl.requested), "good": good, "worth": worth})
    return rows


def _table(rows: Sequence[dict[str, float]]) -> Table:
    return {
        name: np.array([row[name] for row in rows], float) for name in (rows[0] if rows else ())
    }


def regress(
    columns: Sequence[np.ndarray], targets: np.ndarray, emphasis: np.ndarray, spread: Any = 1.5
) -> list[float]:
    """A weight for each column. The rows count as 10,000 in all."""
    size, emphasis = len(columns), emphasis * 10_000 / emphasis.sum()
    fitted = fit_logistic(
        np.column_stack(columns), targets, np.zeros(size), np.full(size, spread), emphasis
    )
    return fitted.round(2).tolist()


def shares(crawls: Sequence[Observed]) -> list[float]:
    sizes = Counter(crawl.task.set for crawl in crawls)
    return [SHARES[crawl.task.set] / sizes[crawl.task.set] for crawl in crawls]


def fit_verdict(crawls: Sequence[Observed], names: Sequence[str]) -> Linear:
    """Within a crawl, the rarer kind of page counts for more."""
    emphasis = []
    for crawl, share in zip(crawls, shares(crawls), strict=True):
        good, counts = crawl.pages["good"], crawl.pages["counts"]
        own = counts / np.sqrt(np.where(good, good @ counts, (1 - good) @ counts) + 1)
        usable = (crawl.pages["limit"] > 0.5) * crawl.pages["is_own_language"]
        emphasis.append(own / own.sum() * share * usable)
    good, *columns = (np.concatenate([c.pages[name] for c in crawls]) for name in ("good", *names))
    fitted = regress([*columns, np.ones(len(good))], good, np.concatenate(emphasis))
    return dict(zip([*names, "bias"], fitted, strict=True))


def with_cut_off(crawls: Sequence[Observed], weights: Linear) -> Linear:
    """The bias that puts the best cut-off at a relevance of 0.5."""

    def merit(crawl: Observed, shift: float) -> float:
        kept = sigmoids(log_odds(weights, crawl.pages) + shift) * crawl.pages["limit"] >= 0.5
        kept, good = kept * crawl.pages["counts"], crawl.pages["good"]
        if not crawl.task.relevant:
            return 1 - min(kept.sum() / 10, 1)
        return (1 + RECALL**2) * (kept @ good) / max(RECALL**2 * good.sum() + kept.sum(), 1)

    shifts = np.arange(-15, 16) / 10
    merits = [np.dot(shares(crawls), [merit(crawl, shift) for crawl in crawls]) for shift in shifts]
    best = shifts[np.convolve(merits, np.ones(5), "same").argmax()]
    return weights | {"bias": round(weights["bias"] + float(best), 2)}


def fit_links(crawls: Sequence[Observed], names: Sequence[str]) -> Linear:
    """Only the order among the links of one look matters, so each look has an offset of its own."""
    crawls = [crawl for crawl in crawls if crawl.links]
    table = {name: np.concatenate([c.links[name] for c in crawls]) for name in crawls[0].links}
    looks = np.concatenate([1000 * number + c.links["look"] for number, c in enumerate(crawls)])
    looks, sizes = np.unique(looks, return_inverse=True, return_counts=True)[1:]
    rows = [len(crawl.links["look"]) for crawl in crawls]
    favour = np.array([REAL_SITES if crawl.task.web == "campus" else 1 for crawl in crawls])
    emphasis = np.repeat(favour * shares(crawls) / rows, rows)
    usual = ((np.bincount(looks, table["worth"]) + 0.3) / (sizes + 0.6))[looks]
    centred = [table[name] - (np.bincount(looks, table[name]) / sizes)[looks] for name in names]
    ones = np.ones(len(looks))
    columns, spread = [*centred, np.log(usual / (1 - usual)), ones], [LINK_SPREAD] * len(names)
    slopes = regress(columns, table["worth"], emphasis, [*spread, 1.5, 1.5])
    weights = dict(zip(names, slopes, strict=False))
    # One scale and bias for all looks make the priority a chance.
    scale, bias = regress([log_odds(weights | {"bias": 0}, table), ones], table["good"], emphasis)
    return {name: round(weight * scale, 2) for name, weight in weights.items()} | {"bias": bias}


def fit(rounds: Sequence[Sequence[Observed]], like: Weights) -> Weights:
    """Each stage of the verdict is fitted on the latest round, and on the new stage before it."""
    stages = {stage: old for stage, old in to_builtins(like).items() if stage != "section"}
    names = {stage: [n for n in old if n != "bias"] for stage, old in stages.items()}
    fitted = {"links": fit_links([crawl for crawls in rounds for crawl in crawls], names["links"])}
    crawls = rounds[-1]
    for stage in ("words_only", "meaning_only", "query", "adapted", "final"):
        fitted[stage] = fit_verdict(crawls, names[stage])
        if stage in ("adapted", "final"):
            fitted[stage] = with_cut_off(crawls, fitted[stage])
        passed_on = fitted[stage] | ({"section": 1.0} if stage == "adapted" else {})
        crawls = [replace(c, pages=c.pages | {stage: log_odds(passed_on, c.pages)}) for c in crawls]
    return Weights(**fitted, section=like.section)


def try_section_weights(task: Task, model: str | None) -> list[dict[str, float]]:
    """One crawl without that evidence, and its figures when it is judged under each weight."""
    weights, rows = load_weights(bool(model)), []
    with redis() as server:
        crawl = replay(task, server, weights=structs.replace(weights, section=0.0), model=model)
    for weight in SECTION_WEIGHTS:
        crawl.scorer.model.weights = structs.replace(weights, section=weight)
        rows.append(crawl.measure())
    return rows


def fit_section(pool: Executor, model: str | None) -> float:
    """The weight with the best mean F1, smoothed over its neighbours."""
    tried = {w: list(pool.map(try_section_weights, tasks(w), repeat(model))) for w in REAL_WEBS}

    def best(webs: Iterable[str]) -> int:
        merits = [[figures["f1"] for figures in rows] for name in webs for rows in tried[name]]
        return int(np.convolve(np.mean(merits, axis=0), np.ones(3), "same").argmax())

    for name, crawls in tried.items():
        for place in (0, best(other for other in tried if other != name)):
            show(f"{name}, with {SECTION_WEIGHTS[place]}", [rows[place] for rows in crawls])
    return SECTION_WEIGHTS[best(tried)]


def varied(task: Task, chance: random.Random) -> Task:
    """With other seeds, so that the rounds see more of a web."""
    if task.irrelevant or len(task.seeds) < 10:
        return task
    return replace(task, seeds=tuple(chance.sample(task.seeds, 7)))


def report(crawls: Sequence[Observed]) -> None:
    by_set = defaultdict(list)
    for crawl in crawls:
        by_set[crawl.task.set].append(crawl)
    for name, members in by_set.items():
        show(name, [crawl.figures for crawl in members])
        for change in members[0].checks:
            show(f"  with {change}", [crawl.checks[change] for crawl in members])


def fit_in_rounds(pool: Executor, options: argparse.Namespace) -> Weights:
    every, chance = [task for name in SHARES for task in tasks(name)], random.Random(0)
    folds, rounds = [load_weights(bool(options.model))] * FOLDS, []
    for left in reversed(range(options.rounds)):
        is_varied = bool(left and rounds)  # the first round and the last can be compared
        chosen = [varied(task, chance) if is_varied else task for task in every]
        weights = [folds[number % FOLDS] for number in range(len(every))]
        same = repeat(options.model), repeat(not left)
        rounds.append(list(pool.map(observe, chosen, weights, *same)))
        print(f"\nRound {len(rounds)}, from {'varied' if is_varied else 'the given'} seeds")
        report(rounds[-1])
        folds = [
            fit([[c for n, c in enumerate(r) if n % FOLDS != fold] for r in rounds], folds[0])
            for fold in range(FOLDS)
        ]
    if options.keep:
        options.keep.write_bytes(pickle.dumps([[vars(crawl) for crawl in r] for r in rounds]))
    return fit(rounds, folds[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="FILE", help="pickle what the rounds saw")
    parser.add_argument("--processes", type=int)
    parser.add_argument("--section", action="store_true", help="fit only that weight")
    options, both = parser.parse_args(), json.loads(FILE.read_text())
    with ProcessPoolExecutor(options.processes) as pool:
        both["model" if options.model else "default"] |= (
            {"section": fit_section(pool, options.model)}
            if options.section
            else to_builtins(fit_in_rounds(pool, options))
        )
    FILE.write_text(json.dumps(both, indent=2) + "\n")


if __name__ == "__main__":
    main()
