"""The command line. Commands import what they need when they run, so that `--help` is instant."""


def main() -> None:
    from runlore.cli.app import app

    app(prog_name="runlore")
