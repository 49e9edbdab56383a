"""The errors that shapeseek raises on purpose. Each message names the cause."""


class ShapeseekError(Exception):
    """Base of every error that a user can act on."""


class ReadError(ShapeseekError):
    """A file does not hold a usable shape or picture."""


class Unreachable(ReadError):
    """A file's bytes could not be had just now, or changed meanwhile. It says nothing against the file."""


class UsageError(ShapeseekError, ValueError):
    """A request that cannot be met as it was made."""


class StoreError(ShapeseekError):
    """The index cannot be opened or written."""


class Busy(StoreError):
    """Another process is writing to the index."""


class EncoderError(ShapeseekError):
    """An encoder's weights cannot be found or run."""


class FileError(ShapeseekError, OSError):
    """A file outside the index, such as an output, cannot be read or written."""


class InternalError(ShapeseekError):
    """A fault of shapeseek or its installation. The traceback from a worker process is in its notes."""


class JobFault(InternalError):
    """One call went wrong through no fault of its file. Other calls may still work."""
