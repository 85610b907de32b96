"""A controller for the gantry. It never counts: it goes to the side with more orange in it."""

RAIL_M = 0.2  # How far the carriage goes each way.
BACK, OUT = -1, 1


class Glance:
    def __init__(self, rig):
        self.buttons_m = {name: b.position_mm[0] / 1000 for name, b in rig.buttons.items()}
        self.goal_m = None

    def step(self, pixels, joints, reward):
        (across_m, _), (out_m, _) = joints
        red, green, blue = pixels.transpose(2, 0, 1) > 128
        if not (red & green & ~blue).any():  # No lamp shines yellow, so nothing is asked.
            self.goal_m = None
            return [across_m / RAIL_M if out_m > 0.03 else 0, BACK]
        if self.goal_m is None:
            orange = (red & ~green).sum(axis=0)
            left, right = orange.reshape(2, -1).sum(axis=1)
            self.goal_m = self.buttons_m["left" if left >= right else "right"]
        arrived = abs(across_m - self.goal_m) < 0.005
        return [self.goal_m / RAIL_M, OUT if arrived else BACK]
