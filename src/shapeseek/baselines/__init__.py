"""The two papers' comparison methods, a file each, behind the protocol of `rank`.

The original papers could not be consulted, so each is *after* its authors: it follows a published
outline, and its docstring says what was chosen or changed. None is a certified reproduction.

A module whose method needs more than view vectors has ``describe(subject)``, which turns a `Shape` or
a list of pictures into the array that its ranker takes in place of views.
"""
