"""Limits for a child process, to pass as ``preexec_fn``."""

import ctypes
import os
import resource
import sys

import pytest

_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 24, 1, 2
needs_permissions = pytest.mark.skipif(sys.platform != "linux", reason="it takes root's rights away")


def obey_permissions():
    """Root reads and writes anything, unless it gives these two rights up."""
    if os.geteuid() == 0:
        for right in _CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH:
            assert ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, right, 0, 0, 0) == 0


def files_up_to(size):
    """As a disk that fills up."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
