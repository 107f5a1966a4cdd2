"""t2s review: answer for the pages that would teach the crawl most."""

import argparse
import os
import shutil
import sys
import termios
import textwrap
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from t2s_project.cli.options import add_options, options_from
from t2s_project.cli.output import say, show, show_json
from t2s_project.clusters.refile import follow_answers
from t2s_project.config.options import JUDGE, names_in
from t2s_project.errors import InputError, T2SError
from t2s_project.reports.changes import change_lines, feeds_of, heading
from t2s_project.reports.counts import some
from t2s_project.review.judge import Judge, check_judge
from t2s_project.review.questions import AT_A_TIME, Questions
from t2s_project.store.model import Correction, Page
from t2s_project.store.store import Store
from t2s_project.store.view import public_record

LISTED, ASKED = 10, 30
_KEYS = {"y": True, "n": False, "s": None, " ": None}
_QUIT = "q", "\x04", ""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--crawl", metavar="NAME", help="the crawl, if the folder holds several")
    parser.add_argument(
        "--limit",
        type=int,
        metavar="N",
        help=f"pages (default: {ASKED} to answer, {LISTED} to list, a judge's whole budget)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print page records, each with a passage; ask nothing"
    )
    add_options(parser, JUDGE)


def run(args: argparse.Namespace) -> int:
    if args.limit is not None and args.limit < 1:
        raise InputError("--limit must be 1 or more.")
    options = options_from(args, names_in(JUDGE))
    endpoint = check_judge(options.judge, options.judge_model, options.judge_budget)
    with Store.open(args.data) as store:
        crawl = store.choose_crawl(args.crawl)
        questions, before = Questions(store, crawl), feeds_of(store, crawl)
        if endpoint:
            judge = Judge(endpoint, store, crawl, options.judge_budget, say)
            answers = _ask_model(store, questions, judge, args)
        elif args.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            _list(store, questions, args)
            return 0
        else:
            answers = _ask_person(store, questions, args.limit or ASKED)
        say(f"Took {some(answers, 'answer')}.")
        if answers:
            follow_answers(store, crawl)
            say("\n".join(change_lines(store, crawl, before)))
    return 0


def _pages(questions: Questions, limit: int) -> Iterator[Page]:
    """A few at a time, each few chosen in the light of the answers before them."""
    while limit and (pages := questions.next_pages(min(limit, AT_A_TIME))):
        limit -= len(pages)
        yield from pages


def _list(store: Store, questions: Questions, args: argparse.Namespace) -> None:
    for page in (pages := questions.next_pages(args.limit or LISTED)):
        if args.json:
            show_json(_record(store, questions, page))
        else:
            show(f"{heading(page)}\n{_passage(questions, page)}\n")
    hint = "Answer with `t2s correct URL... --on-topic` or `--off-topic`, or with `--from FILE`."
    say(hint if pages else "No page is left without an answer.")


def _ask_person(store: Store, questions: Questions, limit: int) -> int:
    """Each answer is stored as it is given."""
    answers = 0
    with _single_keys(), suppress(KeyboardInterrupt):
        for number, page in enumerate(_pages(questions, limit), 1):
            show(f"\n{number}. {heading(page)}\n{_passage(questions, page)}")
            print("On topic? [y]es [n]o [s]kip [q]uit ", end="", flush=True)
            while (key := os.read(0, 1).decode("latin-1").lower()) not in (*_KEYS, *_QUIT):
                pass
            show(key)
            if key in _QUIT:
                break
            if (said := _KEYS[key]) is not None:
                store.correct(page.crawl, Correction(page.url, on_topic=said))
                questions.note(page, said)
                answers += 1
    return answers


def _ask_model(store: Store, questions: Questions, judge: Judge, args: argparse.Namespace) -> int:
    if not (left := judge.questions_left()):
        say(f"The judge has had its {judge.budget:,} questions. Raise --judge-budget for more.")
        return 0
    judge.describe()
    answers, asked, limit = 0, judge.answers.asked(), args.limit or left
    with suppress(KeyboardInterrupt):
        for page in _pages(questions, limit + len(asked)):
            if not (limit and judge.questions_left()):
                break
            limit -= page.url not in asked
            if (said := judge.ask(page)) is None:
                continue
            questions.note(page, said, by_model=True)
            answers += 1
            if args.json:
                show_json(_record(store, questions, page) | {"on_topic": said, "by_model": True})
            else:
                show(f"{'yes' if said else 'no ':<4} {heading(page)}")
    if judge.has_failed and not answers:
        raise T2SError("The judge gave no answer.")
    return answers


def _record(store: Store, questions: Questions, page: Page) -> dict[str, object]:
    record = public_record(page, store.text(page.id), store.options(page.crawl))
    return record | {"passage": questions.passage(page)}


def _passage(questions: Questions, page: Page) -> str:
    width = max(min(shutil.get_terminal_size().columns, 100) - 4, 20)
    return textwrap.indent(textwrap.fill(questions.passage(page), width), "   ")


@contextmanager
def _single_keys() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, termios.TCSANOW)
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)
