"""The HTML report, and the view in a notebook."""
