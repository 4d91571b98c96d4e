"""What people do with clusters: describe, sample, save and assign them, and choose their threshold."""
