"""What the running program takes: memory, the time to start, and processor time on a still scene."""

import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median

from ours import Docent, ffmpeg

STARTS = 7
STILL_SECONDS = 20
H264 = ("-pix_fmt", "yuv420p", "-preset", "ultrafast")


def tasks(pid: int) -> list[Path]:
    return list(Path(f"/proc/{pid}/task").iterdir())


def children(pid: int) -> list[int]:
    parents = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False)
    return [int(child) for child in parents.stdout.split()]


def peak_megabytes(pid: int) -> float:
    """Resident, mapped files included, in millions of bytes. 0 once the process has gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM"))


def processor_seconds(stat: Path) -> float:
    fields = stat.read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peaks(docent: Docent, *arguments: str | Path) -> tuple[float, float]:
    """Those of docent and of its largest child."""
    own = child = 0.0
    with docent.start(*arguments) as process:
        while process.poll() is None:
            own = max(own, peak_megabytes(process.pid))
            child = max([child, *map(peak_megabytes, children(process.pid))])
            time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return own, child


def wait_for(process: subprocess.Popen[str], field: str, value: str) -> None:
    if not any(json.loads(line).get(field) == value for line in process.stdout or ()):
        raise RuntimeError(f"docent ended with no {value}")


def start_ms(docent: Docent, clip: Path) -> float:
    began = time.perf_counter()
    with docent.start("run", "--json", "--source", clip) as process:
        wait_for(process, "state", "ready")
        elapsed = time.perf_counter() - began
        process.terminate()
    return 1000 * elapsed


def still_shares(docent: Docent, clip: Path) -> list[float]:
    """Shares of a core, from after the first caption: all of docent, inference alone, and ffmpeg."""
    with docent.start("run", "--json", "--source", clip) as process:
        wait_for(process, "type", "caption")
        computing = [t for t in tasks(process.pid) if "compute" in (t / "comm").read_text()]
        groups = [
            [Path(f"/proc/{process.pid}")],
            computing,
            [Path(f"/proc/{child}") for child in children(process.pid)],
        ]

        def used() -> list[float]:
            return [sum(processor_seconds(task / "stat") for task in group) for group in groups]

        before = used()
        time.sleep(STILL_SECONDS)
        after = used()
        process.terminate()
    return [(end - start) / STILL_SECONDS for start, end in zip(before, after, strict=True)]


def report(docent: Docent, clip: Path, work: Path) -> None:
    short, moving, long, still = (work / f"{n}.mp4" for n in ("short", "moving", "long", "still"))
    ffmpeg("-stream_loop", "-1", "-i", clip, "-t", "60", "-s", "1920x1080", "-an", *H264, moving)
    ffmpeg("-i", moving, "-t", "6", "-c", "copy", short)
    ffmpeg("-stream_loop", "9", "-i", short, "-c", "copy", long)
    # One frame, under fresh noise in each.
    held = "trim=end_frame=1,loop=-1:1,setpts=N/20/TB,noise=alls=30:allf=t"
    ffmpeg(
        "-i",
        short,
        "-vf",
        held,
        "-t",
        str(STILL_SECONDS + 10),
        "-r",
        "20",
        *H264,
        "-crf",
        "30",
        still,
    )
    # The same at the bit rate of a network camera.
    camera = work / "camera.mp4"
    ffmpeg("-i", still, *H264, "-b:v", "4M", "-maxrate", "4M", "-bufsize", "4M", "-g", "40", camera)

    print("\n| At 1080p | docent | ffmpeg |\n|---|---|---|")
    for name, arguments in (
        ("narrating 60 s", ("run", "--source", moving)),
        ("the same with `256m`", ("run", "--source", moving, "--set=vlm.model=256m")),
        ("captioning 6 s", ("caption", short)),
        ("captioning 60 s", ("caption", long)),
    ):
        own, child = peaks(docent, *arguments)
        print(f"| Peak memory, {name} | {own:.0f} MB | {child:.0f} MB |", flush=True)
    start = median(start_ms(docent, short) for _ in range(STARTS))
    print(f"| Warm start to `ready` | {start:.0f} ms | |")
    for name, file in (("very noisy", still), ("at 4 Mbit/s", camera)):
        whole, inference, decoder = still_shares(docent, file)
        shares = f"{whole:.1%}, of which inference {inference:.1%} | {decoder:.0%}"
        print(f"| Share of a core, still scene, {name} | {shares} |", flush=True)
