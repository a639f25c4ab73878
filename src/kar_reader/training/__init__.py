"""The trainer that every model shares."""

from wnenrich import require

for _module in ("torch", "filelock"):
    require(_module, "reader")
