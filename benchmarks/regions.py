"""What --region gains on a synthetic regional web: python -m benchmarks.regions"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

from benchmarks.regional_web import MINOR, Page, RegionalWeb, proxy_for
from t2s_project.store.store import Store

QUERY = "genomics and genetics"
ALL_REGIONS = "au,cn,south-america,major"


def crawl(web: RegionalWeb, data: Path, name: str, budget: int, *options: str) -> list[Page]:
    """Run the real command through the proxy, and return the pages that it asked for."""
    web.served.clear()
    with proxy_for(web) as proxy:
        environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
        environment |= {"http_proxy": proxy, "https_proxy": proxy}
        source = [] if "--seeds" in options else ["--engine", f"searxng={proxy}"]
        command = [sys.executable, "-m", "t2s_project", "crawl", QUERY, "--crawl", name]
        command += ["--max-pages", str(budget), "--delay", "0", "--data", str(data)]
        done = subprocess.run(
            [*command, *source, *options], env=environment, capture_output=True, text=True
        )
    if done.returncode:
        raise RuntimeError(f"t2s crawl failed:\n{done.stderr}")
    return list(web.served)


def on_topic_by_region(pages: list[Page]) -> Counter[str]:
    """Count by the web's own truth, not by the crawler's verdicts."""
    return Counter(page.region for page in set(pages) if page.on_topic)


def minor(counts: Counter[str]) -> int:
    return sum(counts[region] for region in MINOR)


def compare(web: RegionalWeb, data: Path, budget: int) -> dict[str, Counter[str]]:
    """A plain crawl, one with --region, and one with the latter's seeds but no shared budget."""
    plain = crawl(web, data, "plain", budget)
    regional = crawl(web, data, "regional", budget, "--region", ALL_REGIONS)
    with Store.open(data) as store:
        seeds = [page.url for page in store.pages("regional") if page.found_via == "searxng"]
    (data / "seeds.txt").write_text("\n".join(seeds))
    seeded = crawl(web, data, "seeded", budget, "--seeds", str(data / "seeds.txt"))
    runs = {"plain": plain, "regional seeds only": seeded, "--region": regional}
    return {name: on_topic_by_region(pages) for name, pages in runs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=600, help="pages for each crawl")
    parser.add_argument("--webs", type=int, default=3, help="how many random webs to average")
    args = parser.parse_args()
    results = []
    for seed in range(args.webs):
        with tempfile.TemporaryDirectory() as folder:
            results.append(compare(RegionalWeb(seed), Path(folder), args.budget))
    regions = ("major", *MINOR)
    print(f"On-topic pages of {args.budget} fetched; mean of {args.webs} synthetic webs\n")
    print(f"| Crawl | {' | '.join(regions)} | Minor regions | All |\n{'|---' * 7}|")
    for name in results[0]:
        runs = [result[name] for result in results]
        cells = [mean(run[region] for run in runs) for region in regions]
        cells += [mean(map(minor, runs)), mean(run.total() for run in runs)]
        print(f"| {name} | {' | '.join(f'{cell:.0f}' for cell in cells)} |")
    gains = [minor(result["--region"]) / max(minor(result["plain"]), 1) for result in results]
    print(f"\nGain in the minor regions, by web: {', '.join(f'{g:.1f}x' for g in gains)}")


if __name__ == "__main__":
    main()
