import numpy as np
import pytest

from shapeseek import UsageError


@pytest.mark.parametrize("method", ["erd", "ed", "lmdf", "ed+flge"])
def test_a_method_gets_what_it_needs_by_itself(indexed, shapes, turned, method):
    assert indexed.evaluate("folders", method)[method]["NN"] > 0.7
    assert indexed.search(turned(shapes / "gear/gear_1.stl").apply_scale([1, 1, 1.05]), method=method)[
        0
    ].name.startswith("gear")
    with pytest.raises(UsageError, match="not a vector"):
        indexed.search(np.ones(384), method="erd")
