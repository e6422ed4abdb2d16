"""glibc keeps what a refit's matrices used, in a heap for each thread, unless it is told otherwise."""

import ctypes
import platform

_M_ARENA_MAX = -8
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def use_one_heap() -> None:
    if _LIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def give_back_free_memory() -> None:
    if _LIBC:
        _LIBC.malloc_trim(0)
