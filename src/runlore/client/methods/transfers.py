"""Moving memory in and out, a part at a time. The commands do it for whole files."""

from collections.abc import Sequence

from runlore.client.calls import Call, ask, sent
from runlore.client.methods.base import Defaults
from runlore.wire import routes
from runlore.wire.archive import Exported, Restored
from runlore.wire.imports import Imported


class TransferMethods(Defaults):
    @sent
    def import_records(
        self,
        *,
        notes: Sequence[object] = (),
        turns: Sequence[object] = (),
        session_id: str | None = None,
        finished: bool = True,
        workspace: str | None = None,
        scope: str | None = None,
    ) -> Call[Imported]:
        """Store notes, and the turns of one conversation, that come from another tool.

        A note has `text`, and may have `type`, `occurred_at` and `metadata`. A turn has `role` and
        `text`, and may have `occurred_at`. A `finished` conversation is consolidated.
        """
        return ask(
            routes.IMPORT,
            scope=self._scope(workspace, scope),
            notes=notes,
            turns=turns,
            session_id=session_id,
            finished=finished,
        )

    @sent
    def export_archive(
        self, *, cursor: str | None = None, workspace: str | None = None, scope: str | None = None
    ) -> Call[Exported]:
        """One page of a scope's archive. Its `next_cursor` leads to the next."""
        return ask(routes.EXPORT, scope=self._scope(workspace, scope), cursor=cursor)

    @sent
    def restore_archive(
        self,
        records: Sequence[object],
        *,
        origin: str,
        compare: bool = False,
        finished: bool = False,
        workspace: str | None = None,
        scope: str | None = None,
    ) -> Call[Restored]:
        """Store records that were exported from the scope `origin`, in their order.

        `compare` them with the scope's own facts if it has any, and say when they are `finished`.
        """
        return ask(
            routes.RESTORE,
            scope=self._scope(workspace, scope),
            origin=origin,
            records=records,
            compare=compare,
            finished=finished,
        )
