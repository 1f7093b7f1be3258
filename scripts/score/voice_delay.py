"""The delays from the end of speech to the command and to the answer, through a real sound server."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import IO

import numpy as np

ALSA = """pcm.!default { type asym
    capture.pcm { type pulse; device mic.monitor }; playback.pcm { type pulse; device spk } }"""


@contextmanager
def running(command: list[str], environment: dict[str, str]) -> Iterator[IO[bytes]]:
    pipe, null = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdin=null, stdout=pipe, stderr=null) as child:
        try:
            assert child.stdout
            yield child.stdout
        finally:
            child.terminate()


def note_sounds(recording: IO[bytes], times: list[float]) -> None:
    """When each 10 ms above -40 dB arrives."""
    while not recording.closed and len(block := recording.read(320)) == 320:
        if np.abs(np.frombuffer(block, "<i2").astype(int)).max() > 328:
            times.append(time.perf_counter())


def note_events(output: IO[bytes], events: list[tuple[float, str]]) -> None:
    for line in output:
        events.append((time.perf_counter(), json.loads(line)["type"]))


def wait_for(
    events: list[tuple[float, str]], kind: str, since: float, seconds: int
) -> float | None:
    """When such an event came, if one does."""
    for _ in range(100 * seconds):
        if found := [moment for moment, other in events if other == kind and moment > since]:
            return found[0]
        time.sleep(0.01)
    return None


@contextmanager
def sound_room(folder: Path) -> Iterator[tuple[dict[str, str], dict[str, list[float]]]]:
    """The environment of a private sound server, and the times of the sounds at its two sinks."""
    (folder / "alsa.conf").write_text(ALSA)
    environment = os.environ | {
        "PULSE_SERVER": f"unix:{folder}/socket",
        "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
        "XDG_RUNTIME_DIR": str(folder),
    }
    server = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
    server += [f"--load=module-null-sink sink_name={name} norewinds=1" for name in ("spk", "mic")]
    server += [f"--load=module-native-protocol-unix auth-anonymous=1 socket={folder}/socket"]
    sounds: dict[str, list[float]] = {"mic": [], "spk": []}
    with ExitStack() as stack:
        stack.enter_context(running(server, environment | {"HOME": str(folder)}))
        time.sleep(2)
        for sink, times in sounds.items():
            flags = f"-d {sink}.monitor --format=s16le --rate=16000 --channels=1 --latency-msec=10"
            recording = stack.enter_context(running(["parec", *flags.split()], environment))
            threading.Thread(target=note_sounds, args=(recording, times), daemon=True).start()
        yield environment, sounds


def delays(docent: list[str], folder: Path, said: list[Path]) -> list[tuple[float, float]]:
    with sound_room(folder) as (environment, sounds), running(docent, environment) as output:
        events: list[tuple[float, str]] = []
        threading.Thread(target=note_events, args=(output, events), daemon=True).start()
        results = []
        for index, file in enumerate(said):
            # Each is said at another point of the narration that follows a caption.
            wait_for(events, "caption", time.perf_counter(), 20)
            time.sleep(0.45 * index)
            began = time.perf_counter()
            play = ["paplay", "-d", "mic", "--latency-msec=50", str(file)]
            subprocess.run(play, env=environment, check=True)
            heard = wait_for(events, "heard", began, 3)
            time.sleep(2)
            if heard:
                sounded = min(moment for moment in sounds["spk"] if moment > heard)
                results.append((heard - sounds["mic"][-1], sounded - sounds["mic"][-1]))
        return results


def report(docent: list[str], clip: Path, said: list[Path]) -> None:
    docent = [*docent, "--set=vlm.model=256m"]
    with tempfile.TemporaryDirectory() as folder:
        looped = f"{folder}/looped.mp4"
        subprocess.run(
            ["ffmpeg", "-v", "error", "-stream_loop", "20", "-i", clip, "-c", "copy", looped],
            check=True,
        )
        busy = ["--set=speech.quiet_seconds=0", "--set=narration.interval_seconds=0"]
        results = delays([*docent, "run", "--json", "--source", looped, *busy], Path(folder), said)
    bench = subprocess.check_output([*docent, "bench", "--json", "--encoder", "--runs=7", clip])
    print(f"| Heard | {len(results)} of {len(said)} |")
    print(f"| Encoding one frame | {json.loads(bench)['median_ms']:.0f} ms |")
    for name, seconds in zip(("the command", "the answer's first sound"), zip(*results)):
        middle, least, most = (1000 * f(seconds) for f in (median, min, max))
        print(f"| End of speech to {name} | {middle:.0f} ms ({least:.0f} to {most:.0f}) |")
