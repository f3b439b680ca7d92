"""Keeps a process that lives all night from holding on to the memory of its largest case."""

import ctypes
import gc

# Only glibc has it, and only glibc keeps the free pages in the middle of its heap.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: 0)


def release_free_memory() -> None:
    gc.collect()
    _trim(0)
