"""The `webhooks` of a pack."""

from typing import Literal

from planbus.core.pack.sections import Name, Section, Variable


class Webhook(Section):
    """Starts a task for each new commit of a pull or merge request."""

    source: Literal["github", "gitlab"]
    secret_env: Variable
    task_type: Name
    drafts: bool = False
