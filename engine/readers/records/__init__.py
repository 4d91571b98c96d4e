"""From a record with fields, or an HTTP response, to a row: the same rules for every format."""
