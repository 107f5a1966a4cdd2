"""Fit t2s_project/scoring/weights.json on the three real webs, the encyclopedia and the manuals.

    python -m tools.fit_weights [--model Xenova/all-MiniLM-L6-v2] [--processes N] [--keep FILE]
    python -m tools.fit_weights --section

Every topic is replayed under the shipped weights, which also say what features each function has.
So run it again after a large change. The new weights are fitted on all that the replays saw. For
each of the five webs, those of the other four go to benchmarks/held-out-weights.json, which
benchmarks.harvest and benchmarks.replay measure. With --model only the verdict is fitted.

The weight of a page's section is fitted apart, by --section, on the three real webs: the others
have no sections. It prints each web's figures under the weight that the other two give.
"""

import argparse
import json
import pickle
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs, to_builtins

from benchmarks.replay import Replay, parsed, redis, replay, show
from benchmarks.webs import ENGINE_SETS, HELD_OUT, REAL_WEBS, Task, tasks, web
from t2s_project.frontier.frontier import Frontier
from t2s_project.scoring import weights as shipped
from t2s_project.scoring.logistic import fit_logistic, sigmoids
from t2s_project.scoring.weights import Linear, Weights, load_weights, log_odds

FILE = Path(shipped.__file__).with_name("weights.json")
# Each set's share of the fit.
SHARES = {
    "campus": 0.15, "campus-more": 0.07, "university": 0.16, "news": 0.12, "manuals": 0.1,
    "phrasings": 0.03, "phrasings-fitted": 0.07, "absent": 0.05,
    "main": 0.08, "narrow": 0.03, "other": 0.05, "further": 0.04, "fresh": 0.05,
}  # fmt: skip
LINK_SPREAD = 0.7  # a tight prior, since a crawl seeks out the links that a large weight flatters
LOOKS = 30  # at the frontier, in one crawl
HUB, HUB_LINKS = 0.9, 4  # an off-topic page is worth up to this much for its new on-topic links
HUB_SAY, MOST_HUB_LINKS = 0.3, 20  # and its row counts this much more for each of them
RECALL = 1.3  # the beta of the F-measure that sets the cut-off: a lost page is the worse fault
SECTION_WEIGHTS = (0.0, 1.0, 2.0, 3.0, 4.0, 5.0)

Table = dict[str, np.ndarray]


@dataclass
class Observed:
    """One crawl: its figures, a row for each page, and one for each queued link looked at."""

    task: Task
    figures: dict[str, float]
    pages: Table
    links: Table


def observe(task: Task, model: str | None) -> Observed:
    rows: list[dict[str, float]] = []
    chance, span = random.Random(0), task.size * (1 if task.web == "wiki" else 2)

    def watch(crawl: Replay, frontier: Frontier) -> None:
        made = len(crawl.requested)
        is_due = len(task.seeds) <= made <= span and made % max(span // LOOKS, 1) == 0
        if is_due and task.relevant and not task.irrelevant:
            rows.extend(_queued_links(crawl, frontier, chance))

    with redis() as server:
        crawl = replay(task, server, watch=watch, model=model)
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
            | {
                "section": scorer.section_odds(sketch, evidence, url)
                + scorer.site_odds(sketch, url)
            }
        )
    figures = crawl.measure(around.relevances())
    return Observed(task, figures, _table(pages) | around.features(), _table(rows))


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
        opened = len(new & wanted)
        worth = max(good, HUB * (1 - np.exp(-opened / HUB_LINKS)))
        say = 1 + HUB_SAY * min(opened, MOST_HUB_LINKS)
        rows.append(signals | {"look": len(crawl.requested), "worth": worth, "say": say})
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


def link_rows(crawls: Sequence[Observed]) -> Table:
    """Only the order among the links of one look matters, so each look has an offset of its own."""
    crawls = [crawl for crawl in crawls if crawl.links]
    table = {name: np.concatenate([c.links[name] for c in crawls]) for name in crawls[0].links}
    looks = np.concatenate([1000 * number + c.links["look"] for number, c in enumerate(crawls)])
    looks, sizes = np.unique(looks, return_inverse=True, return_counts=True)[1:]
    says = (crawl.links["say"] / crawl.links["say"].sum() for crawl in crawls)
    usual = ((np.bincount(looks, table["worth"]) + 0.3) / (sizes + 0.6))[looks]
    return (
        table
        | {
            f"centred {n}": own - (np.bincount(looks, own) / sizes)[looks]
            for n, own in table.items()
        }
        | {"offset": np.log(usual / (1 - usual)), "one": np.ones(len(looks))}
        | {"say": np.concatenate([say * s for say, s in zip(says, shares(crawls), strict=True)])}
    )


def fit_order(rows: Table, names: Sequence[str]) -> Linear:
    columns = [*(f"centred {name}" for name in names), "offset", "one"]
    spread = [LINK_SPREAD] * len(names) + [1.5, 1.5]
    fitted = regress([rows[name] for name in columns], rows["worth"], rows["say"], spread)
    return dict(zip(columns, fitted, strict=True)) | {"bias": 0.0}


def fit_links(crawls: Sequence[Observed], names: Sequence[str]) -> Linear:
    rows = link_rows(crawls)
    order = fit_order(rows, names)
    weights = {name: order[f"centred {name}"] for name in names}
    # One scale and bias for all looks make the priority a chance.
    columns = [log_odds(weights | {"bias": 0}, rows), rows["one"]]
    scale, bias = regress(columns, rows["worth"], rows["say"])
    return {name: round(weight * scale, 2) for name, weight in weights.items()} | {"bias": bias}


def fit(crawls: Sequence[Observed], like: Weights) -> Weights:
    """Each stage of the verdict is fitted on the new stage before it."""
    fitted = {"links": fit_links(crawls, _names(like.links))}
    for stage in ("words_only", "meaning_only", "query", "adapted", "final"):
        fitted[stage] = fit_verdict(crawls, _names(getattr(like, stage)))
        if stage in ("adapted", "final"):
            fitted[stage] = with_cut_off(crawls, fitted[stage])
        passed_on = fitted[stage] | ({"section": 1.0} if stage == "adapted" else {})
        crawls = [replace(c, pages=c.pages | {stage: log_odds(passed_on, c.pages)}) for c in crawls]
    return Weights(**fitted, section=like.section)


def _names(weights: Linear) -> list[str]:
    return [name for name in weights if name != "bias"]


def folds(crawls: Sequence[Observed]) -> Iterator[tuple[str, list[Observed], list[Observed]]]:
    """Each web, with its crawls and those of the others."""
    for family in dict.fromkeys(crawl.task.family for crawl in crawls):
        own = [crawl for crawl in crawls if crawl.task.family == family]
        yield family, own, [crawl for crawl in crawls if crawl.task.family != family]


def report_signals(crawls: Sequence[Observed], names: Sequence[str]) -> None:
    def loss(own: Table, others: Table, without: str) -> float:
        odds = log_odds(fit_order(others, [name for name in names if name != without]), own)
        return np.average(np.logaddexp(0, odds) - own["worth"] * odds, weights=own["say"])

    tables = {family: (link_rows(own), link_rows(others)) for family, own, others in folds(crawls)}
    whole = {family: loss(*pair, "") for family, pair in tables.items()}
    print("\nWhat each signal of a link takes off a held-out web's log loss, in percent")
    for name in names:
        show(name, [{f: 100 * (loss(*tables[f], name) / whole[f] - 1) for f in tables}])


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


def observe_all(pool: Executor, model: str | None, keep: Path | None) -> list[Observed]:
    """On the real webs, every other topic starts from the engine."""
    if keep and keep.exists():
        return [Observed(**fields) for fields in pickle.loads(keep.read_bytes())]
    crawls = []
    for name in SHARES:
        has_engine = f"{name}-engine" in ENGINE_SETS
        every = (
            replace(t, from_engine=has_engine and n % 2 > 0) for n, t in enumerate(tasks(name))
        )
        crawls += (seen := list(pool.map(observe, every, repeat(model))))
        show(name, [crawl.figures for crawl in seen])
    if keep:
        keep.write_bytes(pickle.dumps([vars(crawl) for crawl in crawls]))
    return crawls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="save the replays, or reuse them")
    parser.add_argument("--processes", type=int)
    parser.add_argument("--section", action="store_true", help="fit only that weight")
    options, both = parser.parse_args(), json.loads(FILE.read_text())
    like, own = load_weights(bool(options.model)), both["model" if options.model else "default"]
    with ProcessPoolExecutor(options.processes) as pool:
        if options.section:
            own["section"] = fit_section(pool, options.model)
            _write(FILE, both)
            return
        crawls = observe_all(pool, options.model, options.keep)
    own |= to_builtins(fit(crawls, like))
    both["model"]["links"] = both["default"]["links"]  # no signal of a link comes from the model
    _write(FILE, both)
    if not options.model:
        _write(HELD_OUT, {family: fit(others, like) for family, _, others in folds(crawls)})
        report_signals(crawls, _names(like.links))


def _write(file: Path, weights: object) -> None:
    file.write_text(json.dumps(to_builtins(weights), indent=2) + "\n")


if __name__ == "__main__":
    main()
