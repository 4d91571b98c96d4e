"""`python -m pagekin`."""

from pagekin.cli.main import start

start()
