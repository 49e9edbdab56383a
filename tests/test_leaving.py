import subprocess
import sys

SCRIPT = """
import threading, time
from shapeseek.leaving import finishing_first, may_be_cut_off

def work():
    with finishing_first():
        started.set()
        time.sleep(0.3)
        print("finished", flush=True)
        with may_be_cut_off():
            time.sleep(60)

started = threading.Event()
threading.Thread(target=work, daemon=True).start()
started.wait()
"""


def test_a_process_waits_for_native_work_but_not_for_a_download():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=30)
    assert (done.returncode, done.stdout) == (0, "finished\n")
