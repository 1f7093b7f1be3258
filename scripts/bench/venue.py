#!/usr/bin/env python3
"""What a venue costs in time and memory on a walk, for docs/venues.md.

Usage: scripts/bench/venue.py DOCENT DATA OUT
"""

import json
import re
import shutil
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

SECONDS = 18
# The count of exhibits, and how many of them are solid.
VENUES = [(0, 0), (100, 0), (100, 10), (1000, 0), (1000, 100)]


def make_venue(folder: Path, pictures: list[Path], solid: int) -> None:
    for number, picture in enumerate(pictures):
        exhibit = folder / str(number)
        if not exhibit.exists():
            exhibit.mkdir(parents=True)
            shutil.copy(picture, exhibit)
            (exhibit / "exhibit.toml").write_text(f"solid = {json.dumps(number < solid)}\n")


def measure(docent: str, clip: Path, venue: str) -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    settings = ["listening.mode=off", "speech.output=off", f"venue.dir={venue}"]
    command = [docent, "run", "--json", "--config", "/dev/null", "--listen", address]
    command += ["--source", str(clip), *(f"--set={setting}" for setting in settings)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as daemon:
        events = map(json.loads, daemon.stdout or [])
        next(event for event in events if event.get("state") == "ready")
        # Narration may or may not load the detector, so every run is made to.
        urllib.request.urlopen(f"http://{address}/v1/command", b'{"prompt": "two chairs"}').read()
        time.sleep(SECONDS)
        metrics = urllib.request.urlopen(f"http://{address}/metrics").read().decode()
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.pid}/status").read_text())
        daemon.terminate()
        delays = [event["latency_ms"] for event in events if event["type"] == "caption"]
    sums = re.findall(r'stage_seconds_(?:sum|count){stage="exhibits"} (\S+)', metrics)
    check = 1000 * float(sums[0]) / float(sums[1]) if sums else 0
    return (
        f"a check {check:.0f} ms, frame to caption {statistics.median(delays):.0f} ms, "
        f"{int(peak[0]) * 1024 // 10**6} MB"
    )


def main() -> None:
    docent, data, out = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]).resolve()
    pictures = sorted(data.rglob("*.jpg"))
    for count, solid in VENUES:
        venue = out / f"{count}-{solid}"
        make_venue(venue, pictures[:: len(pictures) // count][:count] if count else [], solid)
        result = measure(docent, data / "scenes/office.mp4", str(venue) if count else "")
        print(f"{count} exhibits, {solid} of them solid: {result}", flush=True)


if __name__ == "__main__":
    main()
