"""`fetch --per-template`: spending a site's pages on as many page types as it has."""
