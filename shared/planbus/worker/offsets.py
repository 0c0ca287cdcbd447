"""Which records of a partition are still in hand. Only the finished prefix may be committed."""


class InHand:
    __slots__ = ("next", "open")

    def __init__(self) -> None:
        self.next = 0
        self.open: dict[int, None] = {}

    def take(self, offset: int) -> bool:
        """False for a record that a rebalance has delivered again."""
        if offset < self.next:
            return False
        self.next = offset + 1
        self.open[offset] = None
        return True

    def finish(self, offset: int) -> None:
        del self.open[offset]

    @property
    def finished(self) -> int:
        return next(iter(self.open), self.next)
