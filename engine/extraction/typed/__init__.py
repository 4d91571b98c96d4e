"""Tables of one type of thing, with no examples: products, posts, or any type of schema.org."""
