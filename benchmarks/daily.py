"""A library in daily use: the two passes, names, and watching.

uv run python benchmarks/daily.py DATA WORK [passes|names|many-names|watch]... [--beside CHECKOUT]

``--beside`` names a checkout of another version, whose one-pass run is timed too.
"""

import os
import shutil
import statistics
import string
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import psutil
from measure import SHAPESEEK, median_seconds, run, server, shapeseek

from shapeseek import Index
from shapeseek.formats.stl import stl_bytes
from shapeseek.store.words import words_in


def passes(data, work, beside):
    source = data / "psb-train"
    for name in "passes", "one-pass":
        shutil.rmtree(work / name, ignore_errors=True)
    started, listed = time.perf_counter(), None
    with subprocess.Popen([SHAPESEEK, "index", source, "--index", work / "passes"]) as process:
        while process.poll() is None:
            time.sleep(0.25)
            if not listed and time.perf_counter() - started > 3 and len(Index(work / "passes")) >= 904:
                listed = time.perf_counter() - started
    whole = time.perf_counter() - started
    print(f"all listed after {listed:.1f} s of {whole:.1f} s ({listed / whole:.0%})")
    if beside:
        command = sys.executable, "-m", "shapeseek", "index", source, "--index", work / "one-pass"
        other = run("env", f"PYTHONPATH={beside}/src", *command).seconds
        print(f"one pass: {other:.1f} s; two take {whole / other - 1:+.1%}")


def typed(name, random):
    """Ways to ask for a file. A fragment or a slip is of its longest word."""
    stem = os.path.splitext(name)[0]
    longest = max(words_in(stem), key=len)
    ways = {"full name": name, "run together": "".join(words_in(stem))}
    if len(longest) >= 5 and longest.isalpha():
        at, letter = random.integers(1, len(longest) - 1), random.choice(list(string.ascii_lowercase))
        slipped = random.choice(
            [
                longest[:at] + longest[at + 1 :],
                longest[:at] + letter + longest[at:],
                longest[:at] + letter + longest[at + 1 :],
                longest[:at] + longest[at + 1] + longest[at] + longest[at + 2 :],
            ]
        )
        words = " ".join(words_in(stem))
        ways["a word cut short"] = words.replace(longest, longest[: max(4, len(longest) * 2 // 3)])
        ways["one slip"] = words.replace(longest, slipped)
        ways["one slip, as a file name"] = name.lower().replace(longest, slipped)
        ways["one word cut short, alone"] = longest[: max(4, len(longest) * 2 // 3)]
        ways["one slipped word, alone"] = str(slipped)
    if len(stem) >= 10:
        at = random.integers(len(stem) - 7)
        ways["any 8 letters"] = stem[at : at + 8]
    return ways


def names(data, work, _):
    """A word alone is found if any name that has it is. Everything else must find that very name."""
    for preset in "fast", "default":
        with Index(work / f"printers-{preset}", preset=preset) as index:
            index.add(data / "printers")
            random, places = np.random.default_rng(0), {}
            every = sorted({item.name for item in index.items() if not item.part})
            for name in every:
                longest = max(words_in(os.path.splitext(name)[0]), key=len)
                for way, text in typed(name, random).items():
                    found = [hit.name for hit in index.search(text=text, k=5)]
                    right = [longest in words_in(each) if "alone" in way else each == name for each in found]
                    places.setdefault(way, []).append((right[:1] == [True], any(right)))
                    if way == "any 8 letters" and sum(text.lower() in each.lower() for each in every) <= 5:
                        places.setdefault(f"{way} that at most 5 names have", []).append(places[way][-1])
            for way, each in places.items():
                first, top = np.mean(each, axis=0)
                print(f"{preset}, {way}: {first:.3f} first, {top:.3f} in the top 5, of {len(each)}")


def made_up(data, count):
    """(path, bytes) of small models. Their names are drawn from the words in real ones."""
    files = [path for name in ("printers", "freecad", "quaternius") for path in (data / name).rglob("*.*")]
    words, random = [word for path in files for word in words_in(path.stem)], np.random.default_rng(0)
    shapes = [stl_bytes(random.uniform(0, 30, (6, 3, 3))) for _ in range(50)]

    def name():
        return "_".join(words[at] for at in random.integers(len(words), size=random.integers(2, 5)))

    for number in range(count):
        if number % 10 == 0:
            folder = f"{name()}_{number}"
        yield f"{folder}/{name()}_{number % 10}.stl", shapes[number % len(shapes)]


def many_names(data, work, _, count=200_000):
    files = list(made_up(data, count))
    if not (source := work / "archives").exists():
        source.mkdir(parents=True)
        for start in range(0, count, 1000):
            with zipfile.ZipFile(source / f"{start}.zip", "w") as archive:
                for path, model in files[start : start + 1000]:
                    archive.writestr(path, model)
    random = np.random.default_rng(1)
    with Index(work / "many-names") as index:
        print(f"{count:,} items indexed in {index.add(source).seconds:.0f} s")
        times = {}
        for path, _ in files[:: count // 100]:
            for way, text in typed(os.path.basename(path), random).items():
                times.setdefault(way, []).append(median_seconds(lambda text=text: index.search(text=text), 1))
        for way, each in times.items():
            print(
                f"{way}: median {1000 * np.median(each):.0f} ms, 95% {1000 * np.quantile(each, 0.95):.0f} ms"
            )
    cold = median_seconds(lambda: shapeseek("search", "--text", "tensoiner", "--index", index.folder))
    with server(index.folder) as (client, _):
        served = median_seconds(
            lambda: client.get("/search", params={"text": "tensoiner"}).raise_for_status()
        )
    listing = shapeseek("list", "--csv", "--index", index.folder, memory=True)
    print(f"a slip by the cold CLI: {cold:.2f} s; by HTTP: {1000 * served:.0f} ms")
    print(f"list --csv: {listing.seconds:.1f} s, {listing.megabytes:.0f} MB")


def watch(data, work, _, count=50_000, idle_seconds=420):
    if not (source := work / "watched").exists():
        for path, model in made_up(data, count):
            (source / path).parent.mkdir(parents=True, exist_ok=True)
            (source / path).write_bytes(model)
    shutil.rmtree(source / "new", ignore_errors=True)
    shapeseek("index", source, "--preset", "fast", "--index", work / "watch")
    print(f"nothing new: {shapeseek('index', '--index', work / 'watch').seconds:.1f} s")
    command = [SHAPESEEK, "index", "--watch", "--index", work / "watch"]
    with psutil.Popen(command, stdout=subprocess.PIPE) as process, Index(work / "watch") as index:
        process.stdout.readline()
        (source / "new").mkdir()
        waits = []
        for model in sorted((data / "printers").rglob("*.stl"))[::40]:
            name, started = f"saved{len(waits)}.stl", time.perf_counter()
            shutil.copy(model, source / "new" / name)
            while not any(item.name == name for item in index.page(0, 999, folder=source / "new")):
                time.sleep(0.05)
            waits.append(time.perf_counter() - started)
            process.stdout.readline()
        print(f"a saved file is found after {statistics.median(waits):.1f} s, at most {max(waits):.1f} s")
        time.sleep(3)

        def spent():
            return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children(True)])

        before = spent()
        time.sleep(idle_seconds)
        print(f"idle: {(spent() - before) / idle_seconds:.2%} of a core over {idle_seconds} s")
        process.terminate()


if __name__ == "__main__":
    arguments, beside = sys.argv[1:], None
    if "--beside" in arguments:
        *arguments, _, beside = arguments
    data, work, *chosen = arguments
    for name in chosen or ["passes", "names", "many-names", "watch"]:
        globals()[name.replace("-", "_")](Path(data).absolute(), Path(work).absolute(), beside)
