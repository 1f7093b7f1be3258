"""Prints the tables of docs/performance.md. scripts/bench/compare runs it."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import live
import onnx_peer
from ours import Docent, ffmpeg

PAIRS = 7
# Each side of a pair is the median of this many runs, after one that is not counted.
RUNS = 3
TOKENS = 12
Times = dict[str, float]


def of_runs(run: Callable[[], Times]) -> Times:
    runs = [run() for _ in range(1 + RUNS)][1:]
    return {stage: median(times[stage] for times in runs) for stage in runs[0]}


def row(name: str, first: list[float], second: list[float]) -> None:
    ratios = [a / b for a, b in zip(first, second, strict=True)]
    spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    print(f"| {name} | {median(first):.1f} | {median(second):.1f} | {spread} |", flush=True)


def heading(first: str, second: str) -> None:
    print(f"\n| Stage | {first}, ms | {second}, ms | Ratio |\n|---|---|---|---|")


def column(pairs: list[Times], stage: str) -> list[float]:
    return [times[stage] for times in pairs]


def frames(clip: Path, folder: Path, side: int) -> list[Path]:
    ffmpeg(
        "-stream_loop",
        "-1",
        "-i",
        clip,
        "-vf",
        f"fps=0.6,scale={side}:{side}",
        "-frames:v",
        str(PAIRS),
        folder / f"frame-{side}-%d.png",
    )
    return [folder / f"frame-{side}-{index + 1}.png" for index in range(PAIRS)]


def vlm(docent: Docent, size: str, pictures: list[Path], work: Path, threads: int) -> None:
    # Here, since scvc alone does without the long build of llama.cpp.
    from llama_peer import Llama

    llama = Llama(docent.model(f"smolvlm2-{size}"), work, threads)
    flags = ("--caption", f"--tokens={TOKENS}", f"--set=vlm.model={size}")
    ours, equal, theirs = [], [], []
    for picture in pictures:
        ours.append(docent.bench(picture, RUNS, *flags))
        theirs.append(of_runs(partial(llama.time, picture, TOKENS)))
        plain = docent.bench(picture, RUNS, *flags, "--beams=1", "--set=vlm.side=512")
        equal.append(plain["encode"] + plain["scene"] + plain["writing"])
        print(f"llama.cpp on {picture.name}:{llama.said}", file=sys.stderr)
    heading("llama.cpp", "docent")
    for stage in theirs[0]:
        row(f"`{size}`, {stage}", column(theirs, stage), column(ours, stage))
    row(f"`{size}`, equal work", column(theirs, "frame to caption"), equal)


def tower(docent: Docent, pictures: list[Path], threads: int) -> None:
    """Both at the size that the model was published with."""
    peer, ours, theirs = onnx_peer.tower(docent.model("smolvlm2-500m"), threads), [], []
    for picture in pictures:
        ours.append(docent.bench(picture, RUNS, "--encoder", "--set=vlm.side=512"))
        theirs.append(of_runs(peer.time))
    heading("ONNX Runtime", "docent")
    row("The tower at 512 px", column(theirs, "encode"), column(ours, "encode"))


def scvc(docent: Docent, pictures: list[Path], work: Path, threads: int) -> None:
    resnet = onnx_peer.resnet50(docent.model("resnet50"), threads)
    vgg = onnx_peer.vgg16(work / "vgg16.safetensors", threads)
    as_vgg = [
        "--set",
        "scvc.backbone=vgg16",
        "--set",
        f"scvc.backbone_file={work}/vgg16.safetensors",
    ]
    ours, ours_vgg, theirs, theirs_vgg = [], [], [], []
    for picture in pictures:
        ours.append(docent.bench(picture, RUNS, "--engine=scvc", "--set=scvc.backbone=resnet50"))
        theirs.append(of_runs(resnet.time))
        ours_vgg.append(docent.bench(picture, RUNS, "--engine", "scvc", "--encoder", *as_vgg))
        theirs_vgg.append(of_runs(vgg.time))
    heading("ONNX Runtime", "docent")
    row("ResNet-50", column(theirs, "encode"), column(ours, "encode"))
    row("VGG16", column(theirs_vgg, "encode"), column(ours_vgg, "encode"))
    heading("Decoder", "ResNet-50")
    for name, stage in (("SCVC at `medium`", "caption"), ("SCVC at `high`", "more")):
        row(name, [times["scene"] + times[stage] for times in ours], column(ours, "encode"))
    row("ViCap", column(ours, "prompt"), column(ours, "encode"))


def main() -> None:
    binary, clip, work = map(Path, sys.argv[1:4])
    threads = int(sys.argv[4])
    docent = Docent(binary, threads)
    engine = os.environ.get("ENGINE")
    if engine != "vlm":
        scvc(docent, frames(clip, work, 224), work, threads)
    if engine != "scvc":
        pictures = frames(clip, work, 512)
        for size in ("500m", "256m"):
            vlm(docent, size, pictures, work, threads)
        tower(docent, pictures, threads)
        live.report(docent, clip, work)


if __name__ == "__main__":
    main()
