"""A learner that starts knowing nothing, and remembers from one session to the next.

It is told nothing of counting, sides or stages. Each button is worth a weighted sum of what is on
show, and the weights move towards the rewards that followed (the delta rule). Train it with:

    upsy run number --schedule number --subject pip \\
        --agent examples/learner.py:Learner,memory=pip.json
"""

import json
from collections import defaultdict
from pathlib import Path

from upsy_hw import Press

RATE = 0.25
EXPLORATION = 0.05
OUTCOME_S = 1.5
"""A reward that comes later than this is not put down to the press."""


class Learner:
    def __init__(self, random, memory):
        self.random = random
        self.memory = Path(memory).resolve()
        known = json.loads(self.memory.read_text()) if self.memory.exists() else {}
        self.weights = defaultdict(float, known)
        self.choice = None
        self.chosen_s = 0.0

    def act(self, seen):
        if self.choice and (seen.reward > 0 or seen.lit):
            self.learn(1 if seen.reward > 0 and seen.time_s - self.chosen_s < OUTCOME_S else -1)
        if not seen.lit:
            return None
        cues = {button: self.cues(seen, button) for button in seen.lit}
        button = max(cues, key=lambda b: (self.value(cues[b]), self.random.random()))
        if self.random.random() < EXPLORATION:
            button = self.random.choice(seen.lit)
        self.choice, self.chosen_s = cues[button], seen.time_s
        return Press(button, after_s=0.4)

    def cues(self, seen, button):
        """Every light, on or off, and which buttons are lit, each paired with the button."""
        cues = {f"{button} when {' '.join(seen.lit)}": 1}
        if any(map(any, seen.panels.values())):
            for panel, lights in seen.panels.items():
                cues |= {f"{button} {panel} {n}": light - 0.5 for n, light in enumerate(lights)}
        return cues

    def value(self, cues):
        return sum(self.weights[cue] * strength for cue, strength in cues.items())

    def learn(self, outcome):
        cues, self.choice = self.choice, None
        step = RATE * (outcome - self.value(cues)) / sum(s * s for s in cues.values())
        for cue, strength in cues.items():
            self.weights[cue] += step * strength
        self.memory.write_text(json.dumps(self.weights))
