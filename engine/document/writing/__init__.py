"""Parts of a page, written as text, Markdown or HTML."""
