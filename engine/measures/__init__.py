"""One module a similarity measure."""
