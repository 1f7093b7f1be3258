#!/usr/bin/env python3
"""Say "robot, is it safe" to docent through ALSA's own plugins, with no sound server, and hear its answer.

Usage: alsa_only.py HOME CLIP COMMAND...     COMMAND runs docent with that folder as its home.
ALSA's file plugin has no clock, so each stream is written to a pipe that is read in real time.
"""

import fcntl
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

BYTES_IN_A_SECOND = 48_000 * 2 * 4
PIECE = BYTES_IN_A_SECOND // 100
PATIENCE = 180
# What docent asks for by default, so that ALSA's own linear resampler does not blur the words.
SLAVE = "format FLOAT_LE rate 48000 channels 2"
FFMPEG_FORMAT = ["-ar", "48000", "-ac", "2", "-f", "f32le"]


def device(files: str) -> str:
    return (
        f"{{ type plug slave {{ {SLAVE} pcm {{ type file slave.pcm null format raw {files} }} }} }}"
    )


def drain(pipe: Path, sound: bytearray) -> None:
    """Opened for writing too, so that it outlasts each of docent's trials of the device."""
    with pipe.open("r+b", buffering=0) as stream:
        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, 4096)
        due = time.monotonic()
        while piece := stream.read(PIECE):
            sound += piece
            due = max(due, time.monotonic() - 0.2) + len(piece) / BYTES_IN_A_SECOND
            time.sleep(max(0, due - time.monotonic()))


def feed(pipe: Path, waiting: bytearray) -> None:
    with pipe.open("r+b", buffering=0) as stream:
        fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, 1 << 19)
        while True:
            piece, waiting[:PIECE] = waiting[:PIECE], b""
            stream.write(piece.ljust(PIECE, b"\0"))


def wait_for_quiet(sound: bytearray, since: int) -> None:
    """Until there has been a sound after `since`, and then three seconds of none."""
    deadline, end = time.monotonic() + PATIENCE, 0
    while end <= since or end < len(sound.rstrip(b"\0")):
        if time.monotonic() > deadline:
            sys.exit("The speaker stayed silent, or never fell silent.")
        end = len(sound.rstrip(b"\0"))
        time.sleep(3)


def main(home: Path, clip: str, command: list[str]) -> bool:
    microphone, clock, speaker = (home / name for name in ("microphone", "clock", "speaker"))
    for pipe in (microphone, clock, speaker):
        os.mkfifo(pipe)
        pipe.chmod(0o666)
    capture, playback = device(f'file "{clock}" infile "{microphone}"'), device(f'file "{speaker}"')
    (home / ".asoundrc").write_text(
        f"pcm.!default {{ type asym capture.pcm {capture} playback.pcm {playback} }}"
    )
    waiting, spoken = bytearray(), bytearray()
    for work, arguments in (
        (feed, (microphone, waiting)),
        (drain, (clock, bytearray())),
        (drain, (speaker, spoken)),
    ):
        threading.Thread(target=work, args=arguments, daemon=True).start()
    said = subprocess.check_output(
        ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", "robot, is it safe"]
    )
    convert = ["ffmpeg", "-v", "error", "-i", "-", *FFMPEG_FORMAT, "-"]

    run = [*command, "run", "--json", "--listen", "off", "--source", clip]
    docent = subprocess.Popen(run, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    limit = threading.Timer(2 * PATIENCE, docent.terminate)
    limit.start()
    try:
        events = map(json.loads, docent.stdout or [])
        next(event for event in events if event["type"] == "caption")
        wait_for_quiet(spoken, 0)
        since = len(spoken) // 8 * 8
        waiting += subprocess.check_output(convert, input=said)
        heard = next(event["text"] for event in events if event["type"] == "heard")
        wait_for_quiet(spoken, since)
    finally:
        limit.cancel()
        docent.terminate()
        docent.wait()
    save = ["ffmpeg", "-v", "error", *FFMPEG_FORMAT, "-i", "-", str(home / "answer.wav")]
    subprocess.run(save, input=spoken[since:], check=True)
    answered = subprocess.check_output([*command, "hear", home / "answer.wav"], text=True)
    print(f"It heard {heard!r}, and its speaker said {answered.split(chr(10))[:-1]}")
    # Whisper mishears other words of espeak-ng's usual voice, even from a file.
    return heard == "is it safe" and "can't judge" in answered.lower()


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]) else "That is not right.")
