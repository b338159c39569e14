"""What a receipt says of the bytes that outlast a forget."""

from runlore.memory.service import Service


def residue_note(service: Service) -> str:
    if service.store.embedded:
        files = "The store's files are scrubbed within a minute, or at a clean stop."
    else:
        files = "PostgreSQL keeps dead rows until its vacuum, and its log until that is recycled."
    return f"No read returns it any more. {files} Backups made before now still hold it."
