"""Whether an item's file is still the one that was indexed."""

import os
from collections.abc import Callable

from shapeseek.describe.describer import Describer
from shapeseek.describe.loading import other_bytes
from shapeseek.describe.locator import Locator
from shapeseek.errors import JobFault, ReadError, Unreachable
from shapeseek.sources.location import Location
from shapeseek.stamps import joint_stamp, origin_of, stamp_at, stamp_of
from shapeseek.store.reader import Reader
from shapeseek.store.records import Item


class Presence:
    """For one job, in one transaction."""

    def __init__(self, reader: Reader, describer: Callable[[], Describer]) -> None:
        self._reader, self._describer, self._locator = reader, describer, Locator(reader)

    def location(self, content: int, item: Item) -> Location:
        """Raises `ReadError` unless the indexed bytes are there. A file whose stamp has changed is hashed."""
        location = self._locator.of_content(content, item)
        assert location.expected
        if not self._is_untouched(item):
            now = self._describer().fingerprint(location)
            if now.digest != location.expected.digest:
                raise other_bytes(now.companions)
        return location

    def trouble(self, content: int, item: Item) -> str | None:
        """Why the indexed bytes are not known to be there, or None if they are."""
        if not item.path:
            return "it has no file"
        try:
            self.location(content, item)
        except (ReadError, JobFault) as error:
            return str(error)
        return None

    def _is_untouched(self, item: Item) -> bool:
        state, companions, origin = self._reader.file_state(item)
        try:
            status = os.stat(item.path or "")
        except OSError as error:
            raise Unreachable(error.strerror) from error
        stamps = {path: stamp_at(path) for path in companions}
        now = stamp_of(status), joint_stamp(stamps) if stamps else ""
        return now == (state.stamp, state.companions) and origin in {"", origin_of(status)}
