"""Whether a folder lies on a network drive, where SQLite's write-ahead log is not safe."""

import os
import re
import sys
from pathlib import Path

from shapeseek.paths import is_under, upwards

_NETWORK_SYSTEMS = frozenset(
    "nfs nfs4 cifs smb3 smbfs afpfs webdav davfs afs ceph ceph-fuse glusterfs lustre gpfs beegfs panfs sshfs"
    " rclone s3fs gcsfuse blobfuse2 gvfsd-fuse".split()
)
# \\server\share and \\?\UNC\server\share, but not \\?\C:\, the long form of a local path.
_WINDOWS_SHARE = re.compile(r"\\\\(?![?.]\\)|\\\\[?.]\\UNC\\", re.IGNORECASE)


def is_on_network(folder: Path) -> bool:
    """The folder need not exist yet."""
    path = next(filter(os.path.exists, upwards(os.path.realpath(folder))), str(folder))
    if sys.platform == "win32" and _WINDOWS_SHARE.match(path):  # which a mapped drive resolves to as well
        return True
    if sys.platform == "linux":
        device = os.stat(path).st_dev
        if os.path.exists(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}"):
            return False  # a plain disk, known without loading psutil
    import psutil

    # Of several mounts at one place, the last hides the others.
    mounts = [mount for mount in psutil.disk_partitions(all=True) if is_under(path, mount.mountpoint)]
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    if mount is None:
        return False
    return mount.fstype.removeprefix("fuse.") in _NETWORK_SYSTEMS or "remote" in mount.opts.split(",")
