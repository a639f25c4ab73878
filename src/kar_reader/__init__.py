"""Readers that answer questions with the help of wnenrich's links.

`__init__.pyi` lists the public names. They load on first use, and only `train` and `export` need torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
