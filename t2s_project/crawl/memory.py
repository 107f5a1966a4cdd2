"""Keeping a long-running worker small."""

import ctypes
import gc

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # glibc's malloc.h


def tune_memory() -> None:
    """Make the allocator give back what is freed, and the collector run less often."""
    # Our look-up tables are large and never garbage, and Python's default scans them often.
    gc.set_threshold(50_000, 20, 20)
    # glibc keeps an arena for each indexing thread that has come and gone: 100 MB in all.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, 2**20)
        mallopt(_TRIM_THRESHOLD, 2**22)
