"""How this process gets its memory, and how much it has needed."""

import ctypes
import os
import platform
import resource
import sys
from pathlib import Path

import torch

_HUGE_PAGES = Path('/sys/kernel/mm/transparent_hugepage/enabled')
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def request_huge_pages() -> None:
    """Have torch ask Linux for 2 MB pages: faulting in small ones takes longer than most layers.

    Torch reads the variable when it makes its first tensor.
    """
    if _HUGE_PAGES.exists() and '[madvise]' in _HUGE_PAGES.read_text():
        os.environ.setdefault('THP_MEM_ALLOC_ENABLE', '1')


def keep_freed_memory() -> None:
    """Stop glibc from giving each step's memory back to the system, only to fault it in again.

    This lasts for the process, so it is for runs and commands, and not for a part of a program.
    """
    if platform.libc_ver()[0] == 'glibc' and not torch.cuda.is_available():
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)


def peak_memory() -> int:
    """Return the most bytes that it has held: on its GPU, or else on the host."""
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_reserved()
    if sys.platform != 'linux':
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would include the peak of the process that started this one.
    return 1024 * int(Path('/proc/self/status').read_text().partition('VmHWM:')[2].split()[0])
