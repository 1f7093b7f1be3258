"""Train and score every variant in the two papers. The defaults suit two cores."""

import sys
from argparse import ArgumentParser, Namespace
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import redirect_stdout
from io import StringIO

import official
import tables
from runs import LEVELS, Experiments, Figures, Run, runs

AGREEMENT = 0.1


def options() -> Namespace:
    parser = ArgumentParser(prog="scripts/papers/reproduce", description=__doc__)
    parser.add_argument("data")
    parser.add_argument("out")
    parser.add_argument("--width", type=int, default=128, help="the papers' is 512")
    parser.add_argument("--steps", type=int, default=600, help="of 72 captions each")
    parser.add_argument("--learning-rate", type=float, default=0.003, help="ViCap's is 0.001")
    parser.add_argument("--dropout", type=float, default=0.5)
    parser.add_argument("--frames", type=int, default=8, help="of a clip, for ResNet-50")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    parser.add_argument("--googlenet", metavar="FILE", help="ViCap sees 20 frames through this")
    msvd = parser.add_mutually_exclusive_group()
    msvd.add_argument("--msvd", metavar="DIR", help="SCVC sees these clips, through VGG16")
    msvd.add_argument("--msvd-features", metavar="DIR", help="or their .npy features")
    return parser.parse_args()


def main() -> None:
    lab = Experiments(options())
    # Precomputed features have no frames to be replaced with noise.
    has_frames = not lab.options.msvd_features
    everything = {run.name: run for run in runs() if has_frames or run.control != "noise"}
    trained: dict[str, Future[None]] = {}
    scored: dict[tuple[str, str], Future[Figures]] = {}

    def train(run: Run) -> None:
        if run.captioner:
            trained[run.captioner].result()
        lab.train(run)

    def score(run: Run, split: str) -> Figures:
        trained[run.name].result()
        for other in run.against:
            scored[other, split].result()
        return lab.score(run, split)

    with ThreadPoolExecutor(lab.options.jobs) as pool:
        # These fill the cache of features: alone, so that no two runs encode the same clip.
        for name in ("vc", "attention"):
            trained[name] = pool.submit(train, everything[name])
            trained[name].result()
        lab.threads = max(1, lab.threads // lab.options.jobs)
        for name, run in everything.items():
            trained[name] = trained.get(name) or pool.submit(train, run)
        classifier = pool.submit(lab.classifier)
        for name, run in everything.items():
            is_initial = run.is_extended and run.network == "scvc"
            for split in ["validate"] if is_initial else ["test", "validate"]:
                scored[name, split] = pool.submit(score, run, split)
    test, validation = (
        {name: figures.result() for (name, split), figures in scored.items() if split == wanted}
        for wanted in ("test", "validate")
    )

    worst = 0.0
    for name, figures in test.items():
        for part in ["refined"] if everything[name].is_extended else LEVELS:
            with redirect_stdout(StringIO()):
                found = official.scores(lab.out / name / "test", part)
            for metric, value in found.items():
                worst = max(
                    worst, abs(figures.setdefault(metric, {"value": value})["value"] - value)
                )

    (accuracy,) = classifier.result().values()
    order = tables.interval(test["scvc"]["each level is more specific than the last, %"])
    parts = [
        *tables.scvc(everything, test, validation),
        f"Each of SCVC's levels is more specific than the last on {order}% of clips.\n",
        f"The classifier's accuracy on MSVD's validation captions is {tables.interval(accuracy)}% [81].\n",
        *tables.vicap(everything, test, validation),
    ]
    (lab.out / "tables.md").write_text("\n".join(parts))
    print(*parts, f"docent's scores differ from pycocoevalcap's by at most {worst:.1g}.", sep="\n")
    if worst > AGREEMENT:
        sys.exit(f"They should agree to {AGREEMENT}.")


main()
