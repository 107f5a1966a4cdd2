"""What a run says of its listings, stubs and script shells."""

from t2s_project.store.model import Counts
from t2s_project.terminal import some


def kind_lines(counts: Counts) -> list[str]:
    kinds = {"listing": counts.listings, "stub": counts.stubs}
    pages = " and ".join(some(count, kind) for kind, count in kinds.items() if count)
    line = f"On topic, but not in the default feeds: {pages}. `t2s export --all-kinds` adds them."
    return [line] if pages else []


def shell_lines(counts: Counts, advice: str = "") -> list[str]:
    if not counts.has_many_shells:
        return []
    return [
        f"Script shells: {counts.shells:,} of {some(counts.pages, 'page')}. They show next to "
        f"nothing without their scripts, so their text is at most what their data or description "
        f"holds.{advice}"
    ]
