"""`python -m pagekin`."""

import sys

from pagekin.cli.main import main

sys.exit(main())
