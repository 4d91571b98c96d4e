"""The stored corpus: `updating` writes one and `reading` opens it. docs/corpus.md has the format."""
