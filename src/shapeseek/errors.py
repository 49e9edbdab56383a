"""The errors that shapeseek raises on purpose. Each message names the cause."""


class ShapeseekError(Exception):
    """Base of every error that a user can act on."""


class ReadError(ShapeseekError):
    """A file does not hold a usable shape or picture."""


class UsageError(ShapeseekError, ValueError):
    """A request that cannot be met as it was made."""


class StoreError(ShapeseekError):
    """The index cannot be opened or written."""


class EncoderError(ShapeseekError):
    """An encoder's weights cannot be found or run."""
