"""JSON: `shapes` puts each record on a line, `lines` shares those among cores, `records` parses them."""
