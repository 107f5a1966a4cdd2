"""The commands that teach a stored crawl: correct, review and rejudge; and explain."""

import os
import shutil
import sys
import termios
import textwrap
import tty
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from t2s_project.cli.options import ONE_OF, crawl_name, crawl_options, option, options_from
from t2s_project.cli.output import say, show, show_json
from t2s_project.config.options import JUDGE, NETWORK, SCORING, TOPIC, names_in
from t2s_project.errors import InputError
from t2s_project.knowledge.readers.source import MAX_BYTES, SourceFile, read_source
from t2s_project.scoring.topic.summary import reading
from t2s_project.service import feedback, reviewing
from t2s_project.service.corpus import Record, StoredCorpus
from t2s_project.service.feedback import AnswerLine, read_answers
from t2s_project.store.model import Page
from t2s_project.terminal import some

_PRINTED = 10  # questions away from a terminal, and corrections that are confirmed one by one
_ASKED = 30
_REPLY_KEYS: dict[str, reviewing.Reply] = {"y": "yes", "n": "no", "s": "skip", " ": "skip"}
_QUIT = "q", "\x04", ""


@option("urls URL", "stored pages", nargs="*")
@option(
    "--cluster PATH",
    "where they belong, such as Science/Biology; the end of a path is enough if it is "
    "unique, and an unknown path makes a new cluster",
)
@option("--on-topic", "the pages are on topic", ONE_OF, default=None)
@option("--off-topic", "the pages are off topic", ONE_OF, dest="on_topic", action="store_false")
@option(
    "--from FILE",
    "JSON lines or CSV with url, and on_topic or cluster; - reads standard input",
    dest="file",
    type=str,
)
@option("--forget", "withdraw the pages' corrections, or the file's")
@crawl_name
def run_correct(args: Namespace) -> None:
    source, entries = _entries(args)
    with StoredCorpus.open(args.data, args.crawl) as corpus:
        if args.forget:
            done = feedback.forget(corpus, [entry.url for entry in entries])
        else:
            done = feedback.correct(corpus, entries, source)
        lines = list(_confirmations(done, args.forget))
        total = f"{'Withdrew' if args.forget else 'Took'} {some(len(entries), 'answer')}."
        say("\n".join(lines) if len(lines) <= _PRINTED else total)
        say("\n".join(_change_lines(done.changes, "other page")))
        if feedback.is_provisional(corpus):
            say("The pages have had no final filing yet. The others follow at `t2s recluster`.")


def _entries(args: Namespace) -> tuple[SourceFile | None, list[AnswerLine]]:
    is_said = args.cluster is not None or args.on_topic is not None
    if args.file is None:
        if not args.urls:
            raise InputError("Give the pages' URLs, or --from FILE.")
        if args.forget == is_said:
            raise InputError(
                "Give --cluster PATH, --on-topic or --off-topic; or --forget by itself."
            )
        return None, [AnswerLine(0, url, args.on_topic, args.cluster) for url in args.urls]
    if args.urls or is_said:
        raise InputError("With --from, the file gives the URLs and the answers.")
    if args.file == "-":
        source = SourceFile("standard input", sys.stdin.buffer.read(MAX_BYTES))
    else:
        source = read_source(Path(args.file))
    return source, read_answers(source)


def _confirmations(done: feedback.CorrectionResult, is_withdrawn: bool) -> Iterator[str]:
    for url, path, on_topic in done.said:
        if is_withdrawn:
            what = "model's answer on" if url in done.by_model else "correction of"
            yield f"Forgot the {what} {url}."
        if path:
            new = "the new cluster " * (path in done.new_clusters)
            yield f"{url} is now in {new}{'/'.join(path)}."
        if on_topic is not None:
            yield f"{url} is now {'on' if on_topic else 'off'} topic."


@crawl_name
@option(
    "--limit N", f"pages (default: {_ASKED} to answer, {_PRINTED} to list, a judge's whole budget)"
)
@option("--json", "print page records, each with a passage; ask nothing")
@crawl_options(JUDGE)
def run_review(args: Namespace) -> None:
    from t2s_project.crawl.judge import check_judge

    if args.limit is not None and args.limit < 1:
        raise InputError("--limit must be 1 or more.")
    options, answered = options_from(args, *names_in(JUDGE)), list[Page]()
    endpoint = check_judge(options.judge, options.judge_model, options.judge_budget)

    def show_answer(page: Page, said: bool) -> None:
        answered.append(page)
        if args.json:
            show_json(_question(corpus, page) | {"on_topic": said, "by_model": True})
        else:
            show(f"{'yes' if said else 'no ':<4} {_heading(page)}")

    with StoredCorpus.open(args.data, args.crawl) as corpus:
        if endpoint:
            budget = options.judge_budget
            former = reviewing.ask_model(corpus, endpoint, budget, args.limit, say, show_answer)
        elif args.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            _list_questions(corpus, args.limit or _PRINTED, args.json)
            return
        else:
            answered, former = _ask_person(corpus, args.limit or _ASKED)
        say(f"Took {some(len(answered), 'answer')}.")
        if answered:
            say("\n".join(_change_lines(feedback.feed_changes(corpus, former))))


def _list_questions(corpus: StoredCorpus, limit: int, as_json: bool) -> None:
    for page in (pages := reviewing.choose(corpus, limit)):
        show_json(_question(corpus, page)) if as_json else show(f"{_asking(corpus, page)}\n")
    hint = "Answer with `t2s correct URL... --on-topic` or `--off-topic`, or with `--from FILE`."
    say(hint if pages else "No page is left without an answer.")


def _ask_person(corpus: StoredCorpus, limit: int) -> tuple[list[Page], feedback.Places]:
    answered, former = [], feedback.Places()
    with _single_keys(), suppress(KeyboardInterrupt):
        for number in range(1, limit + 1):
            if not (page := reviewing.question(corpus)):
                break
            show(f"\n{number}. {_asking(corpus, page)}")
            print("On topic? [y]es [n]o [s]kip [q]uit ", end="", flush=True)
            while (key := os.read(0, 1).decode("latin-1").lower()) not in (*_REPLY_KEYS, *_QUIT):
                pass
            show(key)
            if key in _QUIT:
                break
            former = reviewing.answer(corpus, page.id, _REPLY_KEYS[key]) | former
            answered += [page] * (_REPLY_KEYS[key] != "skip")
    return answered, former


def _question(corpus: StoredCorpus, page: Page) -> Record:
    return corpus.record(page, text=True) | {"passage": reviewing.passage(corpus, page)}


def _asking(corpus: StoredCorpus, page: Page) -> str:
    width = max(min(shutil.get_terminal_size().columns, 100) - 4, 20)
    passage = textwrap.fill(reviewing.passage(corpus, page), width)
    return f"{_heading(page)}\n{textwrap.indent(passage, '   ')}"


@contextmanager
def _single_keys() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, termios.TCSANOW)
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


@option("query QUERY", "the new subject, if it changes", nargs="?")
@crawl_name
@option("--dry-run", "only say what would change")
@option(
    "--keep-verdicts",
    "let the earlier yeses and noes count, even if the subject seems to be another",
    ONE_OF,
)
@option("--forget-verdicts", "withdraw your earlier yeses and noes", ONE_OF)
@option("--json", "print one JSON object")
@crawl_options(TOPIC, SCORING, NETWORK)
def run_rejudge(args: Namespace) -> None:
    from t2s_project.service.rejudging import rejudge  # slow, for Scrapy

    with StoredCorpus.open(args.data, args.crawl) as corpus:
        done = rejudge(
            corpus,
            options_from(args, "query", *names_in(TOPIC, SCORING)),
            keep_verdicts=args.keep_verdicts,
            forget_verdicts=args.forget_verdicts,
            dry_run=args.dry_run,
        )
        say("\n".join([reading(done.definition.topic), *done.notes]))
        crawl, changes = corpus.crawl, done.changes
        if args.json:
            counts = {name: getattr(changes, name) for name in ("came_in", "went_out", "wanted")}
            examples = {
                "came_in": list(map(corpus.record, changes.examples_in)),
                "went_out": list(map(corpus.record, changes.examples_out)),
            }
            show_json({"crawl": crawl, **counts, "examples": examples, "dry_run": args.dry_run})
        else:
            show("\n".join(_change_lines(changes)))
    if args.dry_run:
        say("That was a dry run: nothing has changed.")
    else:
        say(f"`t2s export` writes the feeds, and `t2s crawl --crawl {crawl}` goes on from here.")


@option("urls URL", "a stored page", nargs="+")
@crawl_name
def run_explain(args: Namespace) -> None:
    with StoredCorpus.open(args.data, args.crawl) as corpus:
        for page in [corpus.page_at(url) for url in args.urls]:
            show("\n  ".join([page.url, corpus.explain(page), *corpus.why_grown(page)]))


def _change_lines(changes: feedback.FeedDiff, noun: str = "page") -> Iterator[str]:
    came, size = some(changes.came_in, "page"), some(changes.wanted, "page")
    yield f"{came} came in and {changes.went_out:,} went out; the feeds have {size}."
    for sign, pages in (("+", changes.examples_in), ("-", changes.examples_out)):
        yield from (f"  {sign} {page.relevance:.2f}  {_heading(page)}" for page in pages)
    moved = some(changes.moved, noun) if changes.moved else f"No {noun}"
    yield f"{moved} moved to another cluster."
    for was, page in zip(changes.moved_from, changes.examples_moved, strict=True):
        yield f"  {was[-1]} > {page.placement.path[-1]}  {_heading(page)}"


def _heading(page: Page) -> str:
    return f"{' '.join(page.title.split())[:80]}  {page.url}".strip()
