"""Sync pulses as a session and another recorder would have them, with the true map between."""

import numpy as np


class Recording:
    """`ours_s` and `theirs` are the trains, and `read` gives the recorder's reading at a time."""

    def __init__(
        self,
        seed,
        pulses=300,
        *,
        rate=30_000.0,
        drift_ppm=40.0,
        wander_s=0.0,
        start=123_456.0,
        tick=1.0,
        missing=0.0,
        spurious=0.0,
        late=0.0,
        spread=0.8,
    ):
        random = np.random.default_rng(seed)
        self.true_s = np.cumsum(5 * random.uniform(1 - spread, 1 + spread, pulses))
        self._clock = rate * (1 + drift_ppm * 1e-6), wander_s, start
        self.ours_s = self.true_s[random.random(pulses) >= missing]
        seen_s = self.true_s[
            (random.random(pulses) >= missing) & (np.arange(pulses) >= late * pulses)
        ]
        strays_s = random.uniform(seen_s[0], seen_s[-1], int(spurious * len(seen_s)))
        self.theirs = np.round(self.read(np.sort(np.append(seen_s, strays_s))) / tick) * tick

    def read(self, times_s):
        rate, wander_s, start = self._clock
        return start + rate * (times_s + wander_s * np.sin(times_s / 300))

    def worst_error_s(self, alignment):
        """At times spread over the matched pulses."""
        times_s = np.linspace(*alignment.span_s, 500)
        return np.abs(alignment.to_session(self.read(times_s)) - times_s).max()
