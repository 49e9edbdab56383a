"""The two papers' comparison methods, a file each, behind the protocol of `rank`.

The original papers could not be consulted, so each is *after* its authors: it follows a published
outline, and its docstring says what was chosen or changed. None is a certified reproduction.

A method that needs more than view vectors names its `Features`.
"""
