"""From stored bytes to plain ones: streams, compression, the codings of HTTP, and charsets."""
