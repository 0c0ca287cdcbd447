from random import Random


class Dice(Random):
    """All the chance in one world. `trouble` scales every fault, and is 0 once the world has healed."""

    trouble = 1.0

    def chance(self, probability):
        return self.random() < probability

    def fault(self, probability):
        return self.random() < probability * self.trouble

    def some(self, choices, probability):
        return [choice for choice in choices if self.random() < probability]

    def tag(self):
        return f"{self.getrandbits(40):x}"
