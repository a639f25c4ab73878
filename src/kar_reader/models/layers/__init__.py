"""The layers that the models share.

Axes: b rows of a batch, n passage tokens, m question tokens, e edges. A mask is True on real tokens.
"""
