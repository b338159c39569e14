"""How a request to HelixDB fails."""

from runlore.model.errors import Unavailable


class HelixUnavailable(Unavailable):
    """Its message is shown to callers and logged, so it holds no address, path or text."""

    code = "helix_unavailable"


class TransactionConflict(HelixUnavailable):
    """The write met the engine's own background work, and took no effect."""

    def __init__(self) -> None:
        super().__init__("HelixDB keeps reporting a transaction conflict.")
