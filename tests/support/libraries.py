"""Libraries for the page to show."""

import os
from datetime import UTC, datetime

from meshes import as_stl, box, bracket, mirrored, pegged, plate, posed, ring, stl
from packing import HOSTILE, zipped

LONG_NAME = "extruder_idler_with_a_longer_lever_for_flexible_filament_revision_12_final.stl"
HOSTILE_FOLDER = "<img src=y onerror=document.title='hacked'>"
MANY = 1100


def write_all(folder, files):
    for name, data in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return folder


def saved_on(path, *day):
    noon = datetime(*day, 12, tzinfo=UTC).timestamp()
    os.utime(path, (noon, noon))


def workshop(folder):
    """Revisions, copies, parts, hostile names, and files that cannot be indexed."""
    write_all(
        folder,
        {
            # The second has lost a peg of 3 mm and gained one of 2 mm, and lies in another pose.
            "printer/v1/x-end-motor.stl": as_stl(pegged(height=3)),
            "printer/v2/x-end-motor.stl": as_stl(posed(pegged(30, 35, height=2))),
            f"printer/{LONG_NAME}": stl(200),
            "brackets/bracket.stl": as_stl(bracket(1)),
            "brackets/bracket_large.stl": as_stl(bracket(1).apply_scale(2)),
            "brackets/other.stl": as_stl(bracket(2)),
            "brackets/other_left.stl": as_stl(mirrored(bracket(2))),
            "brackets/hook.stl": as_stl(bracket(3)),
            "old/backup/bracket copy.stl": as_stl(bracket(1)),
            "hardware/washer.stl": as_stl(ring(20, 5, 2)),
            "hardware/spacer.stl": as_stl(ring(16, 8, 12)),
            "hardware/brick.stl": as_stl(box([0, 0, 0], [40, 25, 10])),
            "kit.3mf": plate(("arm", bracket(4)), ("foot", bracket(5))),
            "odd.zip": zipped(
                {f"{HOSTILE_FOLDER}/{HOSTILE}": stl(1), f"again/{HOSTILE}": stl(1), f"bad/{HOSTILE}": b""}
            ),
            "broken.gltf": b"{ this is no JSON",
            "frame.sldprt": b"closed",
            "notes.txt": b"notes",
        },
    )
    saved_on(folder / "brackets/bracket.stl", 2020, 3, 4)
    saved_on(folder / "old/backup/bracket copy.stl", 2021, 5, 6)
    saved_on(folder / "hardware/washer.stl", 2099, 1, 1)
    return folder


def many(folder):
    """An archive of copies of three tiny files, which is quick to index."""
    models = [stl(number) for number in range(3)]
    return write_all(folder, {"many.zip": zipped({f"{n:04}.stl": models[n % 3] for n in range(MANY)})})


def linked(folder, assembly):
    """A STEP assembly that holds no geometry: each of its parts is in a file of its own."""
    from OCP.STEPCAFControl import STEPCAFControl_Reader, STEPCAFControl_Writer
    from OCP.STEPControl import STEPControl_StepModelType
    from OCP.TCollection import TCollection_ExtendedString as Text
    from OCP.TDocStd import TDocStd_Document

    folder.mkdir()
    document = TDocStd_Document(Text("BinXCAF"))
    reader, writer = STEPCAFControl_Reader(), STEPCAFControl_Writer()
    reader.ReadFile(str(assembly))
    reader.Transfer(document)
    writer.Transfer(document, STEPControl_StepModelType.STEPControl_AsIs, "linked-")
    writer.Write(str(folder / "gearbox.step"))
    assert b"ADVANCED_FACE" not in (folder / "gearbox.step").read_bytes()
    return folder
