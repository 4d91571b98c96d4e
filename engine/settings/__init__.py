"""Options, errors, and the reporting of progress: what every other layer takes."""
