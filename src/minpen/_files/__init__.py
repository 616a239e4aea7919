"""Input and output: bytes to a table, a small reader per named format, and files written whole."""
