"""The edges of a board's inputs as events, and alerts for an input that is stuck."""

from collections.abc import Collection, Iterator

from upsy_hw.model.events import Event, Note, Pressed, Released, alert, alert_cleared
from upsy_hw.model.rig import PHOTODIODE, Rig
from upsy_hw.model.time import to_ns


class Inputs:
    def __init__(self, rig: Rig, drop_sensors: Collection[str]) -> None:
        assert rig.board
        self._names = list(rig.inputs())
        self._subjects, self._drop_sensors = set(rig.subjects_inputs()), drop_sensors
        self._stuck_ns = to_ns(rig.board.stuck_s)
        self._held_since_ns: dict[str, int] = {}
        self._stuck: set[str] = set()

    def edge(self, name: str, on: bool, time_ns: int, uncertainty_ns: int) -> Iterator[Event]:
        if on:
            self._held_since_ns[name] = time_ns
        if name in self._subjects:
            yield (Pressed if on else Released)(time_ns, name, uncertainty_ns)
        elif name not in self._drop_sensors:
            yield Note(time_ns, PHOTODIODE, {"on": on})
        elif on:
            yield Note(time_ns, "sensor", {"name": name})

    def stuck(self, held: int, time_ns: int) -> Iterator[Note]:
        """`held` has a bit for each input."""
        for index, name in enumerate(self._names):
            if not held >> index & 1:
                self._held_since_ns.pop(name, None)
                if name in self._stuck:
                    self._stuck.remove(name)
                    yield alert_cleared(time_ns, f'"{name}" is free again.', f"stuck:{name}")
            elif name not in self._stuck and name != PHOTODIODE:
                held_ns = time_ns - self._held_since_ns.setdefault(name, time_ns)
                if held_ns >= self._stuck_ns:
                    self._stuck.add(name)
                    text = f'"{name}" is stuck: held for {held_ns / 1e9:.0f} s.'
                    yield alert(time_ns, text, f"stuck:{name}")
