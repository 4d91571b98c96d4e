"""The page, styles and scripts that go into every report."""
