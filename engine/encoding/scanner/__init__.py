"""A compiled HTML tokenizer that reads pages straight from their bytes."""
