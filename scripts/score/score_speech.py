"""Museum labels in each of docent's own voices: what Whisper makes of them, how soon they sound, and the memory."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import jiwer
from voice_delay import sound_room
from whisper_normalizer.english import EnglishTextNormalizer

ROOT = Path(__file__).resolve().parents[2]
RECORD = ["parecord", "-d", "spk.monitor", "--rate=16000", "--channels=1", "--latency-msec=20"]
# A label has ended after this many seconds of silence.
SILENCE = 0.7
# Whisper writes a ruler's number either way.
NUMERALS = {"I": "1st", "II": "2nd", "III": "3rd", "VIII": "8th", "XIV": "14th"}
NORMALISE = EnglishTextNormalizer()


def plain(text: str) -> str:
    rulers = r"(?i)\b(henry|elizabeth|louis|charles|george|julius) (I{1,3}|VIII|XIV)\b"
    text = re.sub(rulers, lambda found: f"{found[1]} the {NUMERALS[found[2].upper()]}", text)
    return str(NORMALISE(text))


def speak(docent: list[str], labels: list[str], folder: Path) -> tuple[list[float], int]:
    """It records each label. It returns the seconds to each one's first sound, and the peak memory in MB."""
    source = folder / "still.mp4"
    draw = ["-f", "lavfi", "-i", "smptebars=d=900:r=1:s=160x120", str(source)]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *draw], check=True)
    run = [*docent, "--source", str(source), "--engine=scvc", "--set=listening.mode=off"]
    delays, null = [], subprocess.DEVNULL
    with (
        sound_room(folder) as (environment, sounds),
        subprocess.Popen(
            run, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=null
        ) as child,
    ):
        assert child.stdin and child.stdout
        next(line for line in child.stdout if json.loads(line)["type"] == "caption")
        times = sounds["spk"]
        time.sleep(6)
        for number, label in enumerate(labels):
            file = folder / f"{number}.wav"
            with subprocess.Popen([*RECORD, file], env=environment) as recorder:
                time.sleep(0.2)
                count, began = len(times), time.perf_counter()
                child.stdin.write(json.dumps({"say": label}).encode() + b"\n")
                child.stdin.flush()
                while len(times) == count or time.perf_counter() < times[-1] + SILENCE:
                    time.sleep(0.02)
                delays.append(times[count] - began)
                recorder.terminate()
        status = Path(f"/proc/{child.pid}/status").read_text()
        child.terminate()
    return delays, int(status.split("VmHWM:")[1].split()[0]) // 1000


def main(binary: str, count: str = "40") -> None:
    lines = (ROOT / "tests/fixtures/museum-labels.tsv").read_text().splitlines()[1:]
    written, said = zip(*(line.split("\t") for line in lines[: int(count)]), strict=True)
    docent = [binary, "--config", os.devnull]
    for voice in ("piper", "espeak-ng"):
        with tempfile.TemporaryDirectory() as name:
            run = [*docent, "run", "--json", "--listen=off", f"--set=speech.output={voice}"]
            delays, memory = speak(run, list(written), Path(name))
            heard = []
            for number in range(len(written)):
                output = subprocess.check_output(
                    [*docent, "hear", "--json", f"{name}/{number}.wav"]
                )
                events = map(json.loads, output.splitlines())
                heard.append(" ".join(one["text"] for one in events if one["type"] == "heard"))
        truths, guesses = [plain(text) for text in said], [plain(text) for text in heard]
        for truth, guess in zip(truths, guesses, strict=True):
            if truth != guess:
                print(f"  {truth!r} was heard as {guess!r}")
        print(f"{voice}: {jiwer.wer(truths, guesses):.1%} of words wrong")
        print(f"{voice}: first sound after {1000 * median(delays):.0f} ms; {memory} MB at most")


if __name__ == "__main__":
    main(*sys.argv[1:])
