"""`python -m runlore` is the `runlore` command."""

from runlore.cli import main

main()
