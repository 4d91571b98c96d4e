"""What the command line needs to know of hub detection, without loading it."""

from pagekin.engine.settings.keywords import HubsDetectOptions, HubsOptions, names_of

THRESHOLD = 0.5
DETECTING = names_of(HubsDetectOptions)
LEARNING = names_of(HubsOptions)
