"""Running a command in this process."""

import json

from typer.testing import CliRunner

from runlore.cli.app import app


def runlore(*words, exits=0, input=None):
    result = CliRunner().invoke(app, list(map(str, words)), input=input, catch_exceptions=False)
    assert result.exit_code == exits, result.output
    return result


def answer(*words, **options):
    return json.loads(runlore(*words, "--json", **options).stdout)
