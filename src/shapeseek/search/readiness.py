"""How much of an index is ready, in words."""

from shapeseek.store.looks import ENCODER_TROUBLE
from shapeseek.store.reader import Reader

NAMES_ONLY = (
    "With this index's preset, text finds only names. To find what words describe, run: shapeseek index"
    " --upgrade --preset default"
)


def readiness(reader: Reader, unencoded: int, in_full: bool = False) -> str:
    items, trouble = reader.count(), reader.database.setting(ENCODER_TROUBLE)
    ready = f"{items - unencoded:,} of {items:,} items have their looks so far."
    if trouble:
        cause = trouble if in_full else "the status says why."
        return f"{ready} The others are found by name, size and geometry. Encoding has stopped: {cause}"
    return f"{ready} The others are found by name, size and geometry until indexing has finished."


def unmeasured_note(count: int) -> str:
    return f"{count:,} items have no geometry yet, so no holes and no pieces. `shapeseek index` adds it."


def upgrade_note(recipe: str, count: int) -> str:
    return (
        f"Upgrading to {recipe}: {count:,} items to go. Searches use the old looks until `shapeseek index`"
        " has read them all, or they are removed."
    )
