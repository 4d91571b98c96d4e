"""What every measure offers for finding neighbours, and the searches built on that."""
