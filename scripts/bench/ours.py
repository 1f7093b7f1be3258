"""Running docent at its default settings and with no voice, whatever the user's config says."""

import json
import os
import subprocess
from pathlib import Path


def ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *arguments], check=True)


class Docent:
    def __init__(self, binary: Path, threads: int) -> None:
        settings = (
            f"threads={threads}",
            "listening.mode=off",
            "speech.output=off",
        )
        self.command = [str(binary), "--config", os.devnull, *(f"--set={s}" for s in settings)]
        self.environment = os.environ | {"DOCENT_LOG": "warn"}

    def start(self, *arguments: str | Path) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*self.command, *arguments],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )

    def lines(self, *arguments: str | Path) -> list[str]:
        with self.start(*arguments) as process:
            output, _ = process.communicate()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return output.splitlines()

    def model(self, name: str) -> Path:
        return Path(self.lines("models", "pull", name)[0].split(maxsplit=2)[2])

    def bench(self, picture: Path, runs: int, *flags: str) -> dict[str, float]:
        stages = map(json.loads, self.lines("bench", picture, "--json", f"--runs={runs}", *flags))
        return {stage["stage"]: stage["median_ms"] for stage in stages}
