"""What the command line needs to know of hub detection, without loading it."""

from pagekin.engine.settings.options import READING

THRESHOLD = 0.5
DETECTING = (*READING, "boilerplate", "group_by")
LEARNING = tuple(name for name in DETECTING if name != "keep")
