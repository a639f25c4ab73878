"""The sets Z_w, from the closures of each word."""
