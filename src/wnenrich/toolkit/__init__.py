"""Plumbing. `__init__.pyi` lists what other programs may build on, as kar_reader does."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
