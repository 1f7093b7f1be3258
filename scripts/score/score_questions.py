"""Score questions, as scripts/score/questions describes."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import make_validation
import probes
import score_reading
from asking import Row, Run, rate
from wordings import table

NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


def plain(answer: str) -> str:
    words = [word for word in re.findall(r"\w+", answer.lower()) if word not in ("a", "an", "the")]
    return " ".join(str(NUMBERS.index(word)) if word in NUMBERS else word for word in words)


def sure_answer(event: Row) -> str | None:
    """A prompt's reply is a yes or a no. So is "I don't see", or else it is a count of none."""
    if event["type"] == "not_seen":
        return "0" if event.get("question", "").lower().startswith("how many") else "no"
    if event["type"] in ("answer", "refined") and not event["unsure"]:
        return plain(event.get("short", "yes"))
    return None


def kind_of(answer: str) -> str:
    return "yes or no" if answer in ("yes", "no") else "count" if answer.isdigit() else "other"


def open_questions(run: Run) -> None:
    by_file: dict[Path, list[Row]] = defaultdict(list)
    for row in run.rows("questions/questions.jsonl"):
        answers = [plain(answer) for answer in row["answers"]]
        is_unanswerable = 2 * answers.count("unanswerable") > len(answers)
        if row["source"].startswith("vqa") or (row["source"] == "vizwiz" and is_unanswerable):
            by_file[run.data / "questions" / row["file"]].append({**row, "answers": answers})
    events = run.ask(
        "open", {file: [r["question"] for r in rows] for file, rows in by_file.items()}
    )
    pairs = list(zip((row for rows in by_file.values() for row in rows), events, strict=True))

    def is_right(row: Row, answer: str | None) -> bool:
        return bool(row["answers"].count(answer) >= min(2, len(row["answers"])))

    vqa = [(row, event) for row, event in pairs if row["source"] != "vizwiz"]
    rate("vqa, sure", [sure_answer(event) is not None for _, event in vqa])
    rate("vqa, sure and right", [is_right(r, sure_answer(e)) for r, e in vqa if sure_answer(e)])
    for kind in ("yes or no", "count", "other"):
        hedged = [(r, plain(e.get("short", "yes"))) for r, e in vqa if e.get("unsure")]
        right = [is_right(row, answer) for row, answer in hedged if kind_of(answer) == kind]
        rate(f"vqa, hedged and right, {kind}", right)
    vizwiz = [event for row, event in pairs if row["source"] == "vizwiz"]
    rate("unanswerable, given a sure answer", [sure_answer(event) is not None for event in vizwiz])
    rate("unanswerable, given a caption", [event["type"] == "caption" for event in vizwiz])


def presence(run: Run) -> None:
    """A hazard is never denied, so those that are refused for safety are left out."""
    part = "test" if run.split == "test" else "fit"
    asked = sorted([*probes.rooms(part), *probes.streets(run.data, part)])
    questions = defaultdict(list)
    for file, name, _ in asked:
        questions[run.data / file].append(probes.is_there(name))
    pairs = zip((truth for _, _, truth in asked), run.ask("presence", questions), strict=True)
    said = [(truth, event) for truth, event in pairs if event.get("reason") != "safety"]
    sure = [(truth, sure_answer(event)) for truth, event in said]
    rate("a sure yes is right", [truth for truth, answer in sure if answer == "yes"])
    rate("a hedged yes is right", [truth for truth, event in said if event.get("unsure")])
    rate("a denial is right", [not truth for truth, answer in sure if answer == "no"])
    rate("present, confirmed", [answer == "yes" for truth, answer in sure if truth])
    rate("present, denied", [answer == "no" for truth, answer in sure if truth])
    rate("absent, denied", [answer == "no" for truth, answer in sure if not truth])


def things(run: Run) -> None:
    """A side is asked for a thing that is the only one of its kind, and a count for up to five."""
    questions: dict[Path, list[str]] = defaultdict(list)
    truths: list[str] = []
    for row in run.rows("objects/objects.jsonl"):
        file, kinds = run.data / "objects" / row["file"], defaultdict(list)
        for thing in row["objects"]:
            left, top, right, bottom = thing["box"]
            if (right - left) * (bottom - top) > 0.005 * row["width"] * row["height"]:
                kinds[thing["name"]].append(thing)
        for name, found in kinds.items():
            if len(found) > 5 or any(thing["crowd"] for thing in found):
                continue
            questions[file].append(probes.how_many(name))
            truths.append(str(len(found)))
            if len(found) == 1:
                middle = (found[0]["box"][0] + found[0]["box"][2]) / 2 / row["width"]
                questions[file].append(f"where is the {name}")
                truths.append(["left", "ahead", "right"][min(int(3 * middle), 2)])
    events = list(zip(truths, run.ask("things", questions), strict=True))
    pairs = [(truth, event.get("short")) for truth, event in events]
    sides = [(truth, short) for truth, short in pairs if not truth.isdigit()]
    rate("side right", [truth == short for truth, short in sides])
    rate("side wrong", [short not in (truth, None) for truth, short in sides])
    rate("count exact", [truth == short for truth, short in pairs if truth.isdigit()])
    for name, unsure in (("sure", False), ("hedged", True)):
        counts = [(t, e) for t, e in events if t.isdigit() and e.get("unsure") == unsure]
        rate(f"count {name} and right", [truth == event["short"] for truth, event in counts])


def sentences(run: Run) -> None:
    """Those that have a wake word are heard as `docent run` would, after it."""
    heard: Counter[bool] = Counter()
    for file, said in run.half(table(run.data / "sentences/transcripts.tsv")):
        _, wake_word, request = said.partition("friday ")
        flags = ["--wake", "--set=listening.wake_word=friday"] if wake_word else []
        events, _ = run.call("hear", *flags, str(run.data / "sentences" / file))
        words = " ".join(event["text"] for event in events if event["type"] == "heard")
        is_exact = plain_numbers(words) == plain_numbers(request or said)
        heard[is_exact] += 1
        if not is_exact and run.split != "test":
            print(f"  {said!r} was heard as {words!r}")
    rate("sentences heard exactly", list(heard.elements()))
    noises = [run.call("hear", str(file))[0] for file in sorted((run.data / "noise").iterdir())]
    rate("noises heard", [any(event["type"] == "heard" for event in events) for events in noises])


def prompts(run: Run) -> None:
    if run.split != "test":
        make_validation.main(run.data, run.out)
    rows = sorted(table((run.data if run.split == "test" else run.out) / "prompts.tsv"))
    asked = defaultdict(list)
    for file, prompt, _ in rows:
        asked[run.data / file].append(prompt)
    answers = list(zip(rows, run.ask("prompts", asked), strict=True))
    for truth, right in (("present", "refined"), ("absent", "not_seen")):
        events = [event for row, event in answers if row[2] == truth]
        rate(f"{truth} subjects refused for safety", [e.get("reason") == "safety" for e in events])
        given = [event["type"] for event in events if event.get("reason") != "safety"]
        rate(f"{truth} subjects that get {right}", [kind == right for kind in given])


def plain_numbers(text: str) -> list[str]:
    return [str(NUMBERS.index(word)) if word in NUMBERS else word for word in text.split()]


PARTS: dict[str, Callable[[Run], None]] = {
    "prompts": prompts,
    "open": open_questions,
    "presence": presence,
    "things": things,
    "reading": score_reading.words,
    "fields": score_reading.fields,
    "packages": score_reading.packages,
    "paintings": score_reading.paintings,
    "sentences": sentences,
}

if __name__ == "__main__":
    docent, data, split, out, *parts = sys.argv[1:]
    Path(out).mkdir(parents=True, exist_ok=True)
    for part in parts or PARTS:
        PARTS[part](Run(docent, Path(data), split, Path(out)))
