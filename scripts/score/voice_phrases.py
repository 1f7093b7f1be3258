"""What the synthetic voices say for scripts/score/voice. Nothing was tuned on these."""

COMMANDS = (
    "more", "less", "describe", "repeat", "stop", "start", "help", "more details", "say less",
    "stop talking", "repeat that", "what do you see", "low detail", "continue",
)  # fmt: skip
PROMPTS = (
    "a dog", "a bird", "a boy", "an old man", "a motorcycle", "a black car", "a train", "a desk",
    "the wall", "a ball", "three people", "a television", "a picture", "the street", "a boat",
    "a flower", "an elephant", "a backpack", "a brown bear", "the road", "a building", "a baby",
    "a book", "two women", "is there a sign", "a man is",
)  # fmt: skip
# Between these, Flickr8k's captions are read out.
TALK = (
    "There is a robot behind you.", "Stop right there.", "Can I have some more?", "Help!",
    "When does the tour start?", "That robot keeps talking.", "Robert is late again.",
    "Describe it to me later.", "Her company sells robots.", "Robotic arms are expensive.",
    "A cat!", "Roll up the map.", "What do you see in it?", "Rosa, take a picture.",
    "I told the robot to stop.", "Remove the cover.", "Rabbits live here.", "Less is more.",
    "Hello, is anyone there?", "Robots do not get tired.",
)  # fmt: skip
