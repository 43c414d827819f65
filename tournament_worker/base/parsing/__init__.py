"""Reads the text files that people write, and says what is wrong with them."""
