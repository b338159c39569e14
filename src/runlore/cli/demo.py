"""The demo: a small story in a temporary store."""

from typing import Annotated

import typer

from runlore.cli.output import note, say


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve the console on a month of the story.")
    ] = False,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where --serve listens.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port for --serve.")] = 8750,
) -> None:
    """Watch a few runs become memory.

    It works in a temporary store, which is deleted at the end.
    """
    from runlore.cli.story import month, opening
    from runlore.cli.story.stage import temporary_stage
    from runlore.server.serve import Running, stop_signal

    with temporary_stage() as stage:
        if not stage.service.embedder.wait():
            note("Without the embedding model, the demo recalls by words alone.")
        if not stage.service.backbone.wait():
            note("Without the language model, the demo retires no facts.")
        if not serve:
            opening.tell(stage)
            return
        server = Running(stage.service, host, port)
        note("Acting out a month of runs…")
        with month.webhook_receiver() as receiver_url:
            key = month.play_month(stage, receiver_url)
            stop = stop_signal()
            with server:
                say(f"Console: {server.url}/console\nKey:     {key}")
                note("Press Ctrl-C to stop. The demo's data goes with it.")
                stop.wait()
