"""What every task class must do."""

from collections.abc import Mapping
from typing import Any

import pytest

from upsy_hw.api.running import run
from upsy_hw.audit import CHECKS, run_check
from upsy_hw.audit.trials import FEWEST_ITEMS, Trials
from upsy_hw.model.task import TaskClass
from upsy_hw.session.replay import replay
from upsy_hw.tasks import load_task
from upsy_hw.testing.sandbox import Sandboxed


class TaskConformance(Sandboxed):
    """Tests that a task class is a sound test, and that its records can be trusted.

    Each check of `upsy audit` is one test. The others record short sessions, and replay them.

    Attributes:
        task: The class, an instance of it, or its name as `upsy run` takes it.
        settings: As `--set` gives them.
        items: How many each of the audit's agents gets, from 30 up. More show smaller faults.
            With None it is up to 2,000, by their length.
        limited: The agent whose scores should fall with difficulty, if none of the usual does.
        seed: Of the items and the agents. With one seed, the tests always give the same result.

    Example:
        class TestSymmetry(TaskConformance):
            task = Symmetry
            items = 400
    """

    task: str | TaskClass[Any] | type[TaskClass[Any]]
    settings: Mapping[str, Any] = {}
    items: int | None = None
    limited: str | None = None
    seed: int = 0

    @pytest.fixture(scope="class")
    @classmethod
    def trials(cls) -> Trials:
        """The agents' episodes, played once for all the tests."""
        task: Any = cls.task
        return Trials(load_task(task, cls.settings), cls.items, cls.seed, cls.limited)

    @pytest.mark.parametrize("check", CHECKS)
    def test_it_passes_the_audit(self, trials: Trials, check: str) -> None:
        result = run_check(check, trials)
        assert result.passed, result.detail

    @pytest.mark.parametrize("agent", ["ideal:latency_s=0.5", "fast"])
    def test_a_session_replays(self, trials: Trials, agent: str) -> None:
        record = run(trials.task, agent, items=3, seed=self.seed, out=self._folder / "session")
        assert record.end is not None
        assert record.end.ended == "items", record.end.reason
        assert replay(record, trials.task).difference is None

    def test_its_traits_name_columns_and_settings_that_it_has(self, trials: Trials) -> None:
        task, traits = trials.task, trials.task.traits()
        columns = {*traits.magnitudes, *filter(None, (traits.stimulus, traits.signal))}
        for index in range(FEWEST_ITEMS):
            assert columns <= task.parameters(trials.item(index)).keys()
        assert set(traits.draw_settings) <= task.settings().keys()
