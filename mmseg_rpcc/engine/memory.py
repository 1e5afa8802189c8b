"""How this process gets its memory, and how much it has needed."""

import ctypes
import os
import platform
import resource
import sys
from functools import lru_cache
from pathlib import Path

import torch

_HUGE_PAGES = Path('/sys/kernel/mm/transparent_hugepage/enabled')
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def request_huge_pages() -> None:
    """Have torch ask Linux for 2 MB pages: faulting in small ones takes longer than most layers.

    Torch reads the variable when it makes its first tensor.
    """
    if _HUGE_PAGES.exists() and '[madvise]' in _HUGE_PAGES.read_text():
        os.environ.setdefault('THP_MEM_ALLOC_ENABLE', '1')


@lru_cache(maxsize=None)
def keep_freed_memory() -> None:
    """Stop glibc from giving each step's memory back to the system, only to fault it in again.

    This lasts for the process, so it is for runs and commands, and not for a part of a program.
    """
    if platform.libc_ver()[0] == 'glibc' and not torch.cuda.is_available():
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        libc.mallopt(_M_MMAP_MAX, 0)
        _make_room_for_small_objects(libc)
        # A loader's worker would hold a copy of every free page for as long as it lives.
        os.register_at_fork(before=lambda: libc.malloc_trim(0))


def _make_room_for_small_objects(libc: ctypes.CDLL) -> None:
    """Leave 48 MB of holes, each a little smaller than the gap that aligns a tensor to a page.

    glibc fills the smallest hole first. With objects in the gaps around it, a freed tensor's
    place is too small for another of its size, and the heap ends a quarter larger.
    """
    libc.malloc.restype, libc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
    # A block that stays keeps each hole from merging with the next.
    holes = [(libc.malloc(3000), libc.malloc(1100))[0] for _ in range(16000)]
    for hole in holes:
        libc.free(hole)


def peak_memory() -> int:
    """Return the most bytes that it has held: on its GPU, or else on the host."""
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_reserved()
    if sys.platform != 'linux':
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would include the peak of the process that started this one.
    return 1024 * int(Path('/proc/self/status').read_text().partition('VmHWM:')[2].split()[0])
