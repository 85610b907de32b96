from random import Random

from upsy_hw import Choice, Procedure


class WarmUp(Procedure):
    """Begins with some easy items, which are not scored, and then draws from the class."""

    def __init__(self, plan, easy=5):
        self.plan, self.easy, self.random = plan, easy, Random(plan.seed)

    def choose(self, index):
        task, limit_s = self.plan.task, self.plan.time_limit_s
        if index >= self.easy:
            return Choice(task.sample(self.random), limit_s)
        drawn = [task.sample(self.random) for _ in range(20)]
        return Choice(min(drawn, key=task.difficulty), limit_s, scored=False)
