"""Training the scorer of blocks: `python -m bench.text_model`."""
