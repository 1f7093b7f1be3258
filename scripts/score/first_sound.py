#!/usr/bin/env python3
"""From a frame's arrival to its caption, and to that caption's first sound, at the default settings.

Usage: first_sound.py DOCENT CLIP [RUNS]     It needs numpy, PulseAudio and espeak-ng, and a quiet machine.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from voice_delay import running, sound_room

# A sound after less silence than this is still the sentence before.
SILENCE = 0.3


def main(docent: str, clip: str, runs: str = "3") -> None:
    run = [docent, "run", "--json", "--config", os.devnull, "--listen", "off", "--source", clip]
    captions = []
    with tempfile.TemporaryDirectory() as folder, sound_room(Path(folder)) as (environment, sounds):
        for _ in range(int(runs)):
            with running(run, environment) as output:
                for event in map(json.loads, output):
                    if event["type"] == "caption":
                        captions.append((time.perf_counter(), event["latency_ms"]))
    times = sounds["spk"]
    starts = [later for earlier, later in zip([0.0, *times], times) if later - earlier > SILENCE]
    to_sound = [ms + 1000 * (min(t for t in starts if t > at) - at) for at, ms in captions]
    for name, delays in (
        ("its caption", [ms for _, ms in captions]),
        ("the first sound", to_sound),
    ):
        print(f"| To {name} | {median(delays):.0f} ms ({min(delays):.0f} to {max(delays):.0f}) |")
    print(f"{len(captions)} captions")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
