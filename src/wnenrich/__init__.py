"""Which words of a passage and a question are connected through WordNet.

`__init__.pyi` lists the public names. They load on first use, so that importing the package costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
