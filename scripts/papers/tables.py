"""The papers' tables, as Markdown. The papers' own figures, times 100, are in brackets."""

from collections.abc import Iterator
from typing import Any

from runs import LEVELS, Figures, Run

Results = dict[str, Figures]
KINDS = ("semantic", "specificity", "both")
SHORT = ("BLEU-4", "METEOR", "CIDEr")
LONG = ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr")
DIFFERENCES = ("Minus", "BLEU-4", "CIDEr", "CIDEr on validation")

SCVC_1 = {
    ("scvc", "all"): (69.0, 96.3, 72.8),
    ("scvc", "low"): (77.7, 94.0, 73.2),
    ("scvc", "medium"): (76.9, 53.0, 42.5),
    ("scvc", "high"): (61.8, 46.0, 29.2),
    ("vc", "all"): (75.6, 27.5, 19.3),
    ("vc", "low"): (81.3, 12.0, 9.5),
    ("vc", "medium"): (80.0, 11.0, 8.6),
    ("vc", "high"): (66.8, 77.0, 51.3),
}
SCVC_2_METRICS = ("BLEU-4", "METEOR", "ROUGE-L", "CIDEr")
SCVC_2: dict[str, tuple[float, ...]] = {
    "scvc": (39.76, 13.93, 55.07, 49.13),
    "vc": (35.82, 13.39, 54.19, 56.09),
    "vc+noise": (16.77, 8.39, 45.31, 6.22),
    "vc+random": (),
}
VICAP: dict[str, dict[str, tuple[float, ...]]] = {
    "1: full supervision": {
        "s2vt+igru": (22.24, 11.56, 6.76, 3.86, 8.96, 22.26, 38.50),
        "s2vt+cnn": (23.23, 11.98, 7.10, 4.42, 9.24, 24.47, 46.04),
        "hrne+igru": (22.10, 11.45, 6.52, 3.80, 8.95, 22.10, 38.18),
        "hrne+cnn": (23.17, 12.26, 7.08, 4.29, 9.33, 24.03, 45.06),
    },
    "2: prompts alone": {
        "s2vt+igru+gru-r": (9.42, 3.66, 1.31, 0.43, 3.93, 12.16, 2.61),
        "s2vt+igru+cnn-r": (10.56, 3.87, 1.32, 0.43, 4.34, 12.91, 3.47),
        "s2vt+cnn+gru-r": (12.45, 4.37, 1.36, 0.46, 4.73, 13.23, 4.43),
        "s2vt+cnn+cnn-r": (14.64, 5.53, 1.83, 0.58, 4.97, 14.43, 6.25),
        "hrne+igru+gru-r": (9.37, 3.54, 1.31, 0.44, 3.93, 12.16, 2.61),
        "hrne+igru+cnn-r": (10.02, 3.96, 1.47, 0.58, 4.31, 12.27, 3.55),
        "hrne+cnn+gru-r": (12.14, 4.66, 1.33, 0.46, 4.72, 14.57, 5.15),
        "hrne+cnn+cnn-r": (13.69, 5.28, 1.78, 0.56, 4.81, 14.87, 5.99),
    },
    "3: without H⊥, and with h_Y in its place": {
        "s2vt+igru+none": (3.10, 8.16, 33.35),
        "s2vt+igru+initial": (2.97, 7.80, 31.86),
        "s2vt+cnn+none": (3.91, 8.83, 39.54),
        "s2vt+cnn+initial": (3.76, 8.49, 40.13),
    },
    "4: the losses": {
        "s2vt+cnn+out": (0.00, 2.11, 0.95),
        "s2vt+cnn+out+consist": (0.00, 2.80, 1.62),
        "s2vt+cnn+multi": (3.95, 8.96, 39.41),
    },
    "5: without reconstruction": {
        "s2vt+igru+none-r": (0.11, 2.31, 1.72),
        "s2vt+cnn+none-r": (0.33, 4.17, 2.79),
    },
}


def table(title: str, head: list[str], rows: list[list[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def interval(estimate: dict[str, Any], sign: str = "") -> str:
    return f"{estimate['value']:{sign}.1f} ({estimate['low']:.1f} to {estimate['high']:.1f})"


def differences(run: Run, name: str, results: Results, validation: Results) -> list[str]:
    """The cells under DIFFERENCES, for the scores whose names start with `name`."""
    columns = ((results, "BLEU-4"), (results, "CIDEr"), (validation, "CIDEr"))
    figures = [split[run.name][f"{name} {metric}"] for split, metric in columns]
    found = ([interval(one, "+") for one in figure.get("differences", [])] for figure in figures)
    return ["<br>".join(lines) for lines in (run.against, *found)]


def beside(figures: Figures, names: list[str], paper: tuple[float, ...]) -> list[str]:
    theirs = [f" [{figure:.1f}]" for figure in paper] or [""] * len(names)
    return [f"{figures[name]['value']:.1f}{other}" for name, other in zip(names, theirs)]


def scvc(runs: dict[str, Run], results: Results, validation: Results) -> Iterator[str]:
    readings = [*SCVC_1.items()]
    readings += [((f"scvc-{n}", "all"), SCVC_1["scvc", level]) for n, level in enumerate(LEVELS, 1)]
    rows, compared = [], []
    for (name, subset), paper in readings:
        figures, names = results[name], [f"mAP {kind}, {subset} captions" for kind in KINDS]
        chances = [f"{figures[f'{one}, by chance']['value']:.1f}" for one in names]
        cells = zip(beside(figures, names, paper), chances)
        rows.append([name, subset, *(cell for pair in cells for cell in pair)])
        for other in runs[name].against:
            found = [interval(figures[one]["differences"][0], "+") for one in names]
            compared.append([f"{name} − {other}", subset, *found])
    head = [cell for kind in KINDS for cell in (kind.capitalize(), "Chance")]
    yield table("SCVC table 1: mAP", ["Model", "Candidates", *head], rows)
    yield table("Its differences", ["Models", "Candidates", *head[::2]], compared)

    rows = []
    for name, paper2 in SCVC_2.items():
        if name not in results:
            continue
        for level in LEVELS if name == "scvc" else ["medium"]:
            figures, names = results[name], [f"{level} {metric}" for metric in SCVC_2_METRICS]
            label = f"{name}, {level}" if name == "scvc" else name
            more = [f"{figures[f'{level} words']['value']:.1f}"]
            more += differences(runs[name], level, results, validation)
            rows.append([label, *beside(figures, names, paper2), *more])
    head = ["Model", *SCVC_2_METRICS, "Words", *DIFFERENCES]
    yield table("SCVC table 2, and the controls of section 5.1", head, rows)


def vicap(runs: dict[str, Run], results: Results, validation: Results) -> Iterator[str]:
    for title, papers in VICAP.items():
        metrics, rows = LONG if len(next(iter(papers.values()))) == len(LONG) else SHORT, []
        for name, paper in papers.items():
            cells = beside(results[name], [f"refined {metric}" for metric in metrics], paper)
            found = differences(runs[name], "refined", results, validation)
            rows.append([name, *cells, *found])
        head = ["Model", *metrics, *DIFFERENCES]
        yield table(f"ViCap table {title}", head, rows)

    rows = []
    for name in ("attention", "s2vt", "hrne"):
        cells = beside(validation[name], ["medium BLEU-4", "medium CIDEr"], ())
        rows.append([name, *cells, *differences(runs[name], "medium", validation, validation)[:-1]])
    head = ["Captioner", "BLEU-4", "CIDEr", *DIFFERENCES[:-1]]
    yield table("The initial captioners beside SCVC's, on their validation clips", head, rows)
