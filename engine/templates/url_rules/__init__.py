"""A regular expression for the URLs of each template."""
