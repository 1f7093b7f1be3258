#!/usr/bin/env python3
"""The body of scripts/check/soak. Usage: soak.py DOCENT CLIP MINUTES [FLAG...]"""

import itertools
import json
import os
import random
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

Process: TypeAlias = subprocess.Popen[str]
COMMANDS = ["more", "less", "describe", "repeat", "a bird", "a dog", "stop", "start", "start", "?"]
COMMANDS += ["how many birds", "where is the bird", "what colour is it", "what does it say"]
COMMANDS += ["who painted it", "tell me when you see a bird", "stop watching"]
HISTORY_MEGABYTES = 50
# Blots of colour, and a sign. Each hangs before the clip for a third of it.
PAINTING = "nullsrc=s=24x18:r=1:d=1,format=gbrp,geq='255*mod(abs(sin(X*12.9+Y*78.2)*43758),1)',scale=360:270"
SIGN = "drawtext=text='FIRE EXIT':x=60:y=140:fontsize=70:box=1:boxborderw=30:enable='gt(t,10)'"
SECONDS_BETWEEN_FAULTS = 45
# The last third's median may exceed the middle third's by this much. The first third is warm-up.
LEEWAY = {"MB": 10.0, "threads": 1.0, "files": 2.0}
ALSA = (
    "pcm.!default { type asym; capture.pcm { type pulse; device mic.monitor };"
    " playback.pcm { type pulse; device spk } }"
)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


class Soak:
    def __init__(self, stack: ExitStack, docent: str, clip: str, flags: list[str]) -> None:
        self.stack, self.work = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.stream, self.http = f"rtsp://127.0.0.1:{free_port()}/live", f"127.0.0.1:{free_port()}"
        self.events: list[dict[str, Any]] = []
        self.sent = 0
        self.sizes = itertools.cycle(["640x360", "480x360"])
        painting = self.work / "venue/blots/front.png"
        painting.parent.mkdir(parents=True)
        (painting.parent / "exhibit.toml").write_text("facts = ['Anna Atkins painted it in 1843.']")
        subprocess.check_call(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", PAINTING, painting])
        hang = f"[0]scale=640:360[v];[v][1]overlay=140:45:enable='between(t,5,10)',{SIGN}"
        for size in ("640x360", "480x360"):
            encode = ["-an", "-s", size, "-g", "20", "-preset", "ultrafast", "-pix_fmt", "yuv420p"]
            subprocess.check_call(
                [
                    "ffmpeg",
                    "-v",
                    "error",
                    "-i",
                    clip,
                    "-i",
                    painting,
                    "-lavfi",
                    hang,
                    *encode,
                    f"{self.work}/{size}.mp4",
                ]
            )
        self.start_sound()
        self.server, self.camera = self.start_server(), self.start_camera()
        run = [docent, "run", "--json", "--config", os.devnull, "--set", "speech.output=espeak-ng"]
        run += [f"--set={name}.dir={self.work}/{name}" for name in ("venue", "history")]
        run += [f"--set=history.max_megabytes={HISTORY_MEGABYTES}"]
        self.docent = self.start(
            [*run, "--source", self.stream, "--listen", self.http, *flags], is_docent=True
        )
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def start(self, command: list[str], is_docent: bool = False) -> Process:
        pipe = subprocess.PIPE if is_docent else subprocess.DEVNULL
        log = None if is_docent else subprocess.DEVNULL
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True)
        self.stack.callback(end, process)
        return process

    def start_sound(self) -> None:
        (self.work / "alsa").write_text(ALSA)
        os.environ["ALSA_CONFIG_PATH"] = f"{self.work}/alsa"
        os.environ["PULSE_SERVER"] = f"unix:{self.work}/pulse"
        os.environ["PULSE_RUNTIME_PATH"] = os.environ["PULSE_STATE_PATH"] = str(self.work)
        modules = [f"native-protocol-unix auth-anonymous=1 socket={self.work}/pulse"]
        modules += [f"null-sink sink_name={name}" for name in ("mic", "spk")]
        loads = [f"--load=module-{module}" for module in modules]
        self.start(["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", *loads])

    def start_server(self) -> Process:
        settings = [f"{name}: no" for name in ("rtmp", "hls", "webrtc", "srt")]
        settings += [f"rtspAddress: {self.stream.split('/')[2]}", "rtspTransports: [tcp]"]
        (self.work / "server.yml").write_text("\n".join([*settings, "paths: {all_others: {}}"]))
        server = self.start(["mediamtx", f"{self.work}/server.yml"])
        time.sleep(1)
        return server

    def start_camera(self, *flags: str) -> Process:
        loop = ["-re", "-stream_loop", "-1", "-i", f"{self.work}/{next(self.sizes)}.mp4"]
        send = ["-c", "copy", *flags, "-f", "rtsp", "-rtsp_transport", "tcp", self.stream]
        return self.start(["ffmpeg", *loop, *send])

    def read(self) -> None:
        self.events.extend(map(json.loads, self.docent.stdout or []))

    def command(self, words: str) -> None:
        """By standard input and by HTTP in turn."""
        self.sent += 1
        line = json.dumps({"text": words, "request_id": self.sent})
        if self.sent % 2 and self.docent.stdin:
            print(line, file=self.docent.stdin, flush=True)
            return
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            direct.open(f"http://{self.http}/v1/command", line.encode(), timeout=120).close()
        except urllib.error.HTTPError as refusal:
            refusal.close()

    def begin_fault(self, fault: str) -> None:
        if fault == "reload":
            self.docent.send_signal(signal.SIGHUP)
        elif fault == "stall":
            self.camera.send_signal(signal.SIGSTOP)
        else:
            end(self.server if fault == "server" else self.camera)
            if fault == "corrupt":
                self.camera = self.start_camera("-bsf:v", "noise=amount=500")

    def end_fault(self, fault: str) -> None:
        if fault != "reload":
            end(self.camera)
            self.server = self.start_server() if fault == "server" else self.server
            self.camera = self.start_camera()

    def sample(self) -> dict[str, float]:
        process = Path(f"/proc/{self.docent.pid}")
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        return {
            "MB": int(status["VmRSS"].split()[0]) * 1024 / 1e6,
            "threads": int(status["Threads"]),
            "files": len(list((process / "fd").iterdir())),
        }


def end(process: Process) -> None:
    process.kill()
    process.wait()


def torment(soak: Soak, seconds: float) -> tuple[list[dict[str, float]], Counter[str]]:
    rng, samples, faults = random.Random(0), [], Counter[str]()
    began = time.monotonic()
    for fault in itertools.cycle(["unplug", "stall", "reload", "corrupt", "server"]):
        for lasts, change in (
            (SECONDS_BETWEEN_FAULTS - 12, soak.begin_fault),
            (12, soak.end_fault),
        ):
            until = time.monotonic() + lasts
            while time.monotonic() < until:
                soak.command(rng.choice(COMMANDS))
                time.sleep(rng.uniform(1, 5))
                samples.append(soak.sample())
            change(fault)
        faults[fault] += 1
        if time.monotonic() > began + seconds:
            break
    return samples, faults


def main(docent: str, clip: str, minutes: str, *flags: str) -> bool:
    with ExitStack() as stack:
        soak = Soak(stack, docent, clip, list(flags))
        while not any(event["type"] == "caption" for event in soak.events):
            if soak.docent.poll() is not None:
                sys.exit("docent ended before its first caption")
            time.sleep(1)
        samples, faults = torment(soak, 60 * float(minutes))
        time.sleep(20)
        soak.command("describe")
        time.sleep(10)
        told = time.monotonic()
        soak.docent.terminate()
        code, took = soak.docent.wait(), time.monotonic() - told
        soak.reader.join()
        kept = sum(file.stat().st_size for file in (soak.work / "history").rglob("*")) / 1e6

    answers = Counter(event["request_id"] for event in soak.events if "request_id" in event)
    wrong = sum(answers[number] != 1 for number in range(1, soak.sent + 1))
    last = next(event for event in soak.events if event.get("request_id") == soak.sent)
    print("faults:", dict(faults))
    print("events:", dict(Counter(event.get("state", event["type"]) for event in soak.events)))
    print("answers:", dict(Counter(event["kind"] for event in soak.events if "kind" in event)))
    print(f"history: {kept:.0f} MB of {HISTORY_MEGABYTES}")
    print(f"{soak.sent} commands, {wrong} without exactly one answer; the last: {last['text']}")
    print(f"SIGTERM: exit {code} after {took:.2f} s")
    is_flat, third = True, len(samples) // 3
    for name, leeway in LEEWAY.items():
        values = [sample[name] for sample in samples]
        medians = [statistics.median(values[at * third :][:third]) for at in range(3)]
        print(f"{name}, by thirds: {[round(value) for value in medians]}, peak {max(values):.0f}")
        is_flat &= medians[2] <= medians[1] + leeway
    works = not wrong and last["type"] in ("caption", "exhibit") and kept <= HISTORY_MEGABYTES
    return is_flat and works and code == 0 and took < 2


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(0 if main(*sys.argv[1:]) else "The soak failed.")
