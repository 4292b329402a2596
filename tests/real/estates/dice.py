"""The one source of chance for an estate."""

import random


class Dice(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        # The other estates get no obstacle, so that `fix` has no excuse to leave them as they are.
        self.allows_obstacles = self.chance(0.65)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def obstacle(self, probability: float) -> bool:
        return self.allows_obstacles and self.chance(probability)
