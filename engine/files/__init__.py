"""Writing results and models, whole or not at all."""
