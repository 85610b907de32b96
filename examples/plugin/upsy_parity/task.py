from upsy_hw import Needs, TaskClass, Traits, TurnTaker


def side_for(count):
    return "left" if count % 2 else "right"


class Parity(TaskClass):
    """Press left if an odd number of lights is on, and right if an even number is."""

    name = "parity"
    ability = "exact counting"
    item_type = list[int]

    def needs(self):
        return Needs(panels={"left": 8}, buttons=("left", "right"))

    def traits(self):
        return Traits(chance=0.5, difficulty_label="lights on")

    def sample(self, random):
        count = random.randint(1, 8)
        return random.sample([1] * count + [0] * (8 - count), 8)

    def difficulty(self, item):
        return sum(item)

    async def play(self, stage, item):
        await stage.show(left=item, buttons=("left", "right"))
        answer = await stage.press("left", "right")
        stage.score = 1 if answer.button == side_for(sum(item)) else -1
        await stage.reward(max(stage.score, 0))

    def ideal(self, latency_s):
        return Counter(latency_s)


class Counter(TurnTaker):
    def choose(self, seen):
        return side_for(sum(seen.panels["left"]))
