"""The command that follows a change of embedder."""

from contextlib import closing

from runlore.cli.options import Data, DatabaseUrl
from runlore.cli.output import progress_bar, say
from runlore.cli.place import Place


def reindex(data: Data = None, database_url: DatabaseUrl = None) -> None:
    """Embed every memory with the configured model.

    Run it after changing the embedder. It works beside a running server, and if it is stopped,
    the next run goes on from there.
    """
    from runlore.memory import reindex as reindexing
    from runlore.memory.service import Service

    settings = Place(data=data, database_url=database_url).settings()
    with closing(Service.open(settings)) as service, progress_bar("Embedding") as progress:
        embedded = reindexing.reindex(service, progress)
    say(f"Memories embedded with {service.embedder.name}: {embedded:,}. None is left to do.")
