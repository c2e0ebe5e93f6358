"""Run the command line, for `python -m mixkit`."""

from mixkit.cli.main import main

main()
