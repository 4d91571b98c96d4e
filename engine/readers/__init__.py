"""Reading crawls: `pipeline.read_inputs` is the way in, and `table.py` lists the formats."""
