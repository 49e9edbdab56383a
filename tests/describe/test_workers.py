import os
import time

import pytest

from shapeseek import ReadError
from shapeseek.describe.workers import Workers


def test_a_hang_a_crash_or_greed_costs_only_that_call():
    workers = Workers(1, seconds=1, memory=2**30)
    for call, cause in [
        ((time.sleep, 60), "limit of 1 s"),
        ((os._exit, 7), "crashed"),
        ((bytearray, 2**31), "memory"),
    ]:
        with pytest.raises(ReadError, match=cause):
            workers.call(*call)
        assert workers.call(abs, -2) == 2
