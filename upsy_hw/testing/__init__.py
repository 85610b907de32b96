"""Conformance suites, for the authors of tasks and adapters to run with pytest.

Derive a class whose name begins with `Test` from a suite, and say what it is to test. Each
test works in a temporary folder with a temporary UPSY_HOME.

Example:
    from upsy_hw.testing import AdapterConformance, TaskConformance

    class TestSymmetry(TaskConformance):
        task = Symmetry

    class TestLever(AdapterConformance):
        via = "my_lab.lever:Lever"
"""

import pytest

pytest.register_assert_rewrite("upsy_hw.testing.adapters", "upsy_hw.testing.tasks")

from upsy_hw.testing.adapters import AdapterConformance  # noqa: E402
from upsy_hw.testing.tasks import TaskConformance  # noqa: E402

__all__ = ["AdapterConformance", "TaskConformance"]
