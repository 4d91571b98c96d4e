"""From a batch of markup to arrays."""
