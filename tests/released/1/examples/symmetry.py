from random import Random

from upsy_hw import Needs, Stage, TaskClass, TurnTaker


def flaws(lights):
    return sum(lights[place] != lights[7 - place] for place in range(4))


class Symmetry(TaskClass):
    """Press under the panel whose eight lights read the same backwards."""

    name = "symmetry"
    item_type = dict[str, list[int]]

    def needs(self):
        return Needs(panels={"left": 8, "right": 8}, buttons=("left", "right"))

    def sample(self, random: Random):
        half, other = random.choices((0, 1), k=4), random.choices((0, 1), k=8)
        left, right = random.sample([half + half[::-1], other], 2)
        return {"left": left, "right": right} if flaws(other) else self.sample(random)

    def difficulty(self, item):
        return 1 / (flaws(item["left"]) + flaws(item["right"]))  # Few flaws are easy to miss.

    async def play(self, stage: Stage, item):
        await stage.show(**item, buttons=("left", "right"))
        answer = await stage.press("left", "right")
        stage.score = -1 if flaws(item[answer.button]) else 1
        await stage.reward(max(stage.score, 0))

    def ideal(self, latency_s):
        return Inspector(latency_s)


class Inspector(TurnTaker):
    def choose(self, seen):
        return min(seen.lit, key=lambda side: flaws(seen.panels[side]))
