"""Fields: learning their selectors from examples or from nothing."""
