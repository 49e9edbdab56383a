"""Archives as bytes, from members' names and bytes."""

import io
import tarfile
import zipfile

import py7zr

HOSTILE = "<img src=x onerror=document.title='hacked'>.stl"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, data in members.items():
            (entry := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def seven_zipped(members, **options):
    with py7zr.SevenZipFile(file := io.BytesIO(), "w", **options) as archive:
        for name, data in members.items():
            archive.writestr(data, name)
    return file.getvalue()
