#!/usr/bin/env python3
"""Score the vlm engine from the files that `docent eval --captions` writes.

Usage: score_vlm.py WORD_COUNTS PROMPTS.tsv CAPTIONS.json...
PROMPTS.tsv has the columns file, prompt and truth, and its figures are over all the files together.
Intervals are 95% bootstrap intervals over files, or over prompts.
"""

import json
import sys
from pathlib import Path

import numpy as np
from scoring import LEVELS, Clip, cider, interval, more_specific, percent, word_counts, words

PEOPLE = (
    "person people man men woman women boy girl child children kid baby toddler guy lady ladies"
    " male female adult teenager someone somebody he she his her him family crowd couple friend"
    " player skier snowboarder surfer skateboarder skater rider cyclist biker swimmer batter pitcher"
    " catcher umpire worker chef student pedestrian passenger customer spectator tourist driver"
)
HANGING = (
    "a an the and or but of in on at to with by for from into onto near next is are was were has"
    " have its his their that which who while as some another wearing holding"
)
NO_ACTIONS = {"being", "building", "ceiling", "something", "showing", "thing", "wearing"}


def mentions_a_person(text: str) -> bool:
    # "A couple of" and "a baby elephant" are no people.
    said = " ".join(words(text)).replace("couple of", "").replace("baby elephant", "").split()
    forms = {form for word in said for form in (word, word.removesuffix("s").removesuffix("'"))}
    return bool(forms & set(PEOPLE.split()))


def names_the_action(text: str, references: list[str]) -> bool:
    """Whether the caption's first verb in -ing starts as a word of two references does."""
    verbs = [word for word in words(text) if word.endswith("ing") and word not in NO_ACTIONS]
    stem = verbs[0][:-3][:4] if verbs else None
    uses = (any(stem and word.startswith(stem) for word in words(one)) for one in references)
    return sum(uses) >= 2


def report(clips: list[Clip], counts: dict[str, int]) -> None:
    references = [clip["references"] for clip in clips]
    empty = [clip for clip in clips if not any(map(mentions_a_person, clip["references"]))]
    for level in LEVELS:
        captions = [clip["captions"][level] for clip in clips]
        lengths = np.array([len(text.split()) for text in captions], dtype=np.float64)
        actions = percent(list(map(names_the_action, captions, references)))
        hanging = sum(words(text)[-1] in HANGING.split() for text in captions if text)
        invented = [clip for clip in empty if mentions_a_person(clip["captions"][level])]
        print(f"  {level}: CIDEr {interval(cider(captions, references))}")
        print(f"    {interval(lengths)} words; {hanging} end in mid-phrase")
        print(f"    the action is the references' in {interval(actions)}%")
        print(f"    a person in {len(invented)} of the {len(empty)} whose references have none")
        for clip in invented:
            print(f"      {Path(clip['file']).name}: {clip['captions'][level]}")
    print(f"  high is more specific than low on {interval(more_specific(clips, counts))}%")


def report_prompts(clips: list[Clip], table: str) -> None:
    verdicts = {
        (Path(clip["file"]).stem, answer["prompt"]): answer["verdict"]
        for clip in clips
        for answer in clip["answers"]
    }
    rows = [line.split("\t") for line in Path(table).read_text().splitlines()[1:]]
    asked = [(truth, verdicts[Path(file).stem, prompt]) for file, prompt, truth in rows]
    accepted = [verdict in ("sure", "unsure") for truth, verdict in asked if truth == "present"]
    refused = [verdict == "not_seen" for truth, verdict in asked if truth == "absent"]
    unsure = [verdict == "unsure" for _, verdict in asked]
    print(f"of {len(accepted)} present subjects, {interval(percent(accepted))}% are accepted")
    print(f"of {len(refused)} absent subjects, {interval(percent(refused))}% get not_seen")
    print(f"of all {len(asked)} answers, {interval(percent(unsure))}% are unsure")


def main(table: str, prompts: str, *paths: str) -> None:
    counts, everything = word_counts(table), []
    for path in paths:
        clips = json.loads(Path(path).read_text())
        print(f"{Path(path).stem}, {len(clips)} files")
        report(clips, counts)
        everything += clips
    if any(clip["answers"] for clip in everything):
        report_prompts(everything, prompts)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
