import pytest


@pytest.fixture
def linked_assembly(assembly, files):
    """`assembly` again, with each of its parts in a file of its own."""
    from OCP.STEPCAFControl import STEPCAFControl_Reader, STEPCAFControl_Writer
    from OCP.STEPControl import STEPControl_StepModelType
    from OCP.TCollection import TCollection_ExtendedString
    from OCP.TDocStd import TDocStd_Document

    document, reader, writer = (
        TDocStd_Document(TCollection_ExtendedString("BinXCAF")),
        STEPCAFControl_Reader(),
        STEPCAFControl_Writer(),
    )
    reader.ReadFile(str(assembly))
    reader.Transfer(document)
    writer.Transfer(document, STEPControl_StepModelType.STEPControl_AsIs, "linked-")
    writer.Write(str(files / "assembly.step"))
    assert len(list(files.glob("linked-*"))) == 2
    return files
