"""The one source of chance for an estate."""

import random


class Dice(random.Random):
    def __init__(self, seed: int, share_with_obstacles: float = 0) -> None:
        super().__init__(seed)
        # The other estates get no obstacle, so that `fix` has no excuse to leave them as they are.
        self.allows_obstacles = self.chance(share_with_obstacles)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def obstacle(self, probability: float) -> bool:
        return self.allows_obstacles and self.chance(probability)
