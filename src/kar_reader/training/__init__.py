"""The trainer that every model shares."""
