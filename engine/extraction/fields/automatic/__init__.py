"""Fields from nothing: the places in a template whose values vary."""
