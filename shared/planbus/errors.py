"""The errors that users meet, or raise in their own tools."""


class PlanbusError(Exception):
    """Something that the user must put right. Trying again would not help."""


class NoEmbedderError(PlanbusError):
    """A search by vectors was asked of a base that has none."""


class ToolError(Exception):
    """A tool said no, and nothing happened. A model is shown the message, and can try something else.

    `rejected` says that the no was a person's, who was asked to approve the write.
    """

    def __init__(self, message: str = "", *, rejected: bool = False) -> None:
        super().__init__(message)
        self.rejected = rejected


class DependencyError(Exception):
    """A model or tool could not answer this time. The subtask is retried from its recorded calls.

    `sent` says that the request may have arrived, which leaves a write's result unknown.
    """

    def __init__(self, message: str, *, sent: bool = False, retry_after: float = 0) -> None:
        super().__init__(message)
        self.sent = sent
        self.retry_after = retry_after
        self.dependency = ""
        self.outage = False
