"""Scores listening. scripts/score/voice runs it."""

import itertools
import json
import os
import subprocess
import sys
import wave
from pathlib import Path
from typing import TypeAlias

import numpy as np
import voice_delay
from numpy.typing import NDArray
from piper import PiperVoice
from voice_phrases import COMMANDS, PROMPTS, TALK

RATE = 16_000
Sound: TypeAlias = NDArray[np.float64]


def read(path: Path) -> Sound:
    flags = ["-ac", "1", "-ar", str(RATE), "-f", "f64le", "-"]
    return np.frombuffer(subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, *flags]))


def write(path: Path, sound: Sound) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((32767 * sound / max(1, np.abs(sound).max())).astype("<i2").tobytes())
    return path


def speak(voice: PiperVoice, text: str, path: Path) -> Path:
    """Piper differs from run to run, so what it said is kept."""
    if not path.exists():
        with wave.open(str(path), "wb") as file:
            voice.synthesize_wav(text, file)
    return path


def hear(docent: list[str], files: list[Path], *flags: str) -> list[list[str]]:
    """For each file, the words heard, or the state or code of any other event."""
    heard: dict[str, list[str]] = {str(file): [] for file in files}
    for line in subprocess.check_output([*docent, "hear", "--json", *flags, *files]).splitlines():
        event = json.loads(line)
        heard[event["file"]].append(event.get("state") or event.get("code") or event["text"])
    return list(heard.values())


def report(name: str, heard: list[list[str]], expected: list[list[str]]) -> None:
    wrong = [(due, found) for found, due in zip(heard, expected, strict=True) if found != due]
    right = len(heard) - len(wrong)
    print(f"| {name} | {right} of {len(heard)} ({right / len(heard):.0%}) |", flush=True)
    print(f"wrong: {wrong}", file=sys.stderr)


def power_of_voice(sound: Sound) -> float:
    """Over the 20 ms frames that are within 20 dB of the loudest."""
    powers = (sound[: len(sound) // 320 * 320].reshape(-1, 320) ** 2).mean(axis=1)
    return float(powers[powers > powers.max() / 100].mean())


def recordings(docent: list[str], data: Path, work: Path) -> None:
    rows = [row.split("\t") for row in (data / "speech/transcripts.tsv").read_text().splitlines()]
    files, texts = [data / "speech" / row[0] for row in rows[1:]], [[row[1]] for row in rows[1:]]
    report("Recordings heard exactly", hear(docent, files), texts)

    kitchen, rng, mixed = read(data / "noise/kitchen.flac"), np.random.default_rng(0), []
    for file in files:
        voice = read(file)
        noise = kitchen[rng.integers(len(kitchen) - len(voice)) :][: len(voice)]
        gain = (power_of_voice(voice) / 10 / (noise**2).mean()) ** 0.5
        mixed.append(write(work / f"kitchen-{file.stem}.wav", voice + gain * noise))
    report("The same, with kitchen noise 10 dB below", hear(docent, mixed), texts)

    noises = sorted((data / "noise").iterdir())
    report("Noises in which nothing is heard", hear(docent, noises), [[] for _ in noises])
    woken = hear(docent, files, "--wake", "--set=listening.wake_word=computer")
    for name, due in (('"Computer" wakes it', ["listening"]), ("Other recordings do not", [])):
        own = [found for found, text in zip(woken, texts) if (text == ["computer"]) == bool(due)]
        report(name, own, [due] * len(own))


def synthetic(docent: list[str], data: Path, work: Path) -> None:
    voices = {path.stem: PiperVoice.load(path) for path in sorted(work.glob("*.onnx"))}
    phrases = COMMANDS + PROMPTS
    for name, voice in voices.items():
        files = [speak(voice, f"Robot, {text}.", work / f"{name} {text}.wav") for text in phrases]
        # A long pause after the wake word gets the tone, and then the same command.
        heard = [
            [e for e in events if e != "listening"] for events in hear(docent, files, "--wake")
        ]
        report(f"Commands, {name}", heard, [[text] for text in phrases])

    captions = (data / "flickr8k/Flickr8k.token.txt").read_text().splitlines()[::5]
    texts = itertools.chain(*zip(itertools.cycle(TALK), (line.split("\t")[1] for line in captions)))
    talk: list[Sound] = []
    for index, (text, voice) in enumerate(zip(texts, itertools.cycle(voices.values()))):
        talk += [read(speak(voice, text, work / f"talk-{index}.wav")), np.zeros(RATE // 2)]
        if sum(map(len, talk)) >= 600 * RATE:
            break
    [events] = hear(docent, [write(work / "talk.wav", np.concatenate(talk))], "--wake")
    print(f"| Events in ten minutes of talk, {len(talk) // 2} sentences | {len(events)} {events} |")


def main() -> None:
    docent, data, work = [sys.argv[1], "--config", os.devnull], Path(sys.argv[2]), Path(sys.argv[3])
    parts = sys.argv[4:] or ["recordings", "synthetic", "delay"]
    if "recordings" in parts:
        recordings(docent, data, work)
    if "synthetic" in parts:
        synthetic(docent, data, work)
    if "delay" in parts:
        voice = PiperVoice.load(work / "en_US-john-medium.onnx")
        said = [
            speak(voice, f"Robot, {text}.", work / f"en_US-john-medium {text}.wav")
            for text in PROMPTS[:11]
        ]
        voice_delay.report(docent, data / "scenes/pedestrians.mp4", said)


if __name__ == "__main__":
    main()
