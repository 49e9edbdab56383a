"""Ending a process while daemon threads run. Python cuts them off, which aborts it if one is in C++ code."""

import atexit
import contextlib
import threading
from collections.abc import Iterator

_change = threading.Condition()
_awaited: set[int] = set()
_has_left = threading.Event()


@contextlib.contextmanager
def finishing_first() -> Iterator[None]:
    """The process does not end until this is done."""
    with _being_awaited(True):
        yield


@contextlib.contextmanager
def may_be_cut_off() -> Iterator[None]:
    """A long wait within `finishing_first`, such as for a download."""
    with _being_awaited(False):
        yield


@contextlib.contextmanager
def _being_awaited(is_awaited: bool) -> Iterator[None]:
    was_awaited = threading.get_ident() in _awaited
    _mark(is_awaited)
    try:
        yield
    finally:
        _mark(was_awaited)


def _mark(is_awaited: bool) -> None:
    with _change:
        if is_awaited:
            _change.wait_for(lambda: not (_has_left.is_set() and threading.current_thread().daemon))
            _awaited.add(threading.get_ident())
        else:
            _awaited.discard(threading.get_ident())
            _change.notify_all()


@atexit.register
def _leave() -> None:
    with _change:
        _change.wait_for(lambda: not _awaited)
        _has_left.set()
