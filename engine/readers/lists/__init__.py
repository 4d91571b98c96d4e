"""People's lists and small tables: URLs, labels and sites."""
