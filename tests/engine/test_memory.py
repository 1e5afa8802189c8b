import platform
import subprocess
import sys

import pytest
import torch


@pytest.mark.slow
@pytest.mark.skipif(
    platform.libc_ver()[0] != 'glibc' or torch.cuda.is_available(), reason='glibc on a CPU'
)
def test_freed_memory_is_kept_until_a_worker_would_inherit_it():
    script = """
import os, torch
from mmseg_rpcc.engine.memory import keep_freed_memory
megabytes = lambda: int(open('/proc/self/status').read().split('VmRSS:')[1].split()[0]) >> 10
keep_freed_memory()
idle = megabytes()
torch.ones(400 << 20, dtype=torch.uint8)
assert megabytes() > idle + 300
if not os.fork():
    os._exit(megabytes() > idle + 100)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, '-c', script], check=True)
