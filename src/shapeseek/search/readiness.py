"""How much of an index is ready, in words."""


def readiness(unencoded: int, items: int) -> str:
    return (
        f"{items - unencoded:,} of {items:,} items have their looks so far. The others are found by name,"
        " size and geometry until `shapeseek index` has finished."
    )


def unmeasured_note(count: int) -> str:
    return f"{count:,} items have no geometry yet, so no holes and no pieces. `shapeseek index` adds it."
