"""WARC and ARC: `ranges` shares a file among cores, `framing` finds its records, `records` reads them."""
