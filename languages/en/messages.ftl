### Everything that docent says in English, in Fluent's syntax: https://projectfluent.org/fluent/guide/
### docs/languages.md lists the functions. A message's first letter is made a capital when it is said.

## Shared

earlier = Earlier: { $text }
possibly = Possibly: { $text }
heard = Heard: { $text }
list = { $items } and { $last }
list-item = { $items }, { $last }
side = { $side ->
    [left] on the left
    [right] on the right
   *[ahead] ahead
}
a-thing = { INDEFINITE($thing) }
some-things = { $count ->
    [one] { INDEFINITE($thing) }
   *[other] { COUNTED($count, $thing) }
}

status = { $state ->
    [loading] Loading.
    [stopped] Stopped.
    [too_dark] It is too dark to see.
    [too_bright] It is too bright to see.
    [blurred] The picture is too blurred. Hold still, or check the lens.
    [no_detail] I can't make anything out. The lens may be covered.
    [frozen] The picture has frozen.
    [camera_lost] The camera is not sending pictures.
    [camera_back] The camera is back.
    [listening] Listening.
    [microphone_lost] I can't hear: there is no working microphone.
    [microphone_back] I can hear again.
    [speaker_lost] I can't speak: there is no working speaker or voice.
    [speaker_back] I can speak again.
    [recorder_back] The history is being kept again.
    [reloaded] The new settings are in force.
   *[ready] Ready.
}
reloaded-in-part = The new settings are in force, but threads and the button change only at a restart.
recorder-lost = The history is not being kept in full: { $cause }.

cannot-tell = { $reason ->
    [safety] I can't judge what is safe, but I can describe the view or read a sign.
    [not_visual] I can't help with that, but I can describe, find, count and read.
    [no_text] I can't make out any text.
    [identity] I don't say who people are, but I can describe them.
    [unsupported] I can't do that with this engine, but I can describe, find and count.
    [not_understood] I didn't understand that. Say help for some examples.
    [language] I can't answer that in English.
    [loading] I can't answer that yet: I am still downloading a model. Ask me again soon.
   *[unsure] I can't tell.
}

## Languages

languages-spoken = I understand and speak only { $languages }.
now-speaking = I will speak English now.
only-in = I have this only in { $language }: { $text }
unknown-thing = I don't know that word. Try another word for it.

## Commands that cannot be read

nothing-asked = Ask a question, or say help.
control-character = That has a control character in it.
other-script = A prompt is in Latin letters.
too-many-words = Say it in at most { $most } words.
word-too-long = A word has at most { $most } letters.
prompt-length = A prompt is one to four words.
too-many-bytes = A command has at most { $most } bytes.
not-json = That is not valid JSON: { $cause }.
wrong-keys = Send one of "text", "prompt" and "say", as a string.
nothing-to-say = There is nothing to say.
link-busy = I am still reading earlier commands.
no-sentence-model = I can't understand questions, because my language model is missing. Say describe, or name a thing.

## Taking turns

too-many-commands = I take at most { $most } commands in a second.
still-answering = I am still answering earlier commands.
forbidden-words = I am set not to use those words.
answer-failed = Something went wrong, so I can't answer that.
looking-failed = Something has gone wrong, so I can't tell you what is in view. I will keep trying.
looking-again = I can tell you what is in view again.
not-caught = I didn't catch that.
no-speech-model = I can't hear: the speech model cannot be used.
not-listening = I am set not to listen.
prompt-to-speak = Yes?

## Alerts

no-one-to-call = { $reason ->
    [staff] I can't call anyone. Call out for a member of staff, or ring the emergency number if it is urgent.
   *[distress] I can't call anyone. Call out for help now, or ring the emergency number.
}

## Safety

hazard-seen = I see { INDEFINITE($thing) }. I can't judge what is safe.
hazard-seen-on-side = I see { INDEFINITE($thing) } { side }. I can't judge what is safe.
with-caveat = { $said } I can't judge what is safe.
hazard-not-ruled-out = I can't rule that out, and I can't judge what is safe.

## Captions and prompts

view-unclear = I can't tell what is in view.
landmarks = { $things }.
thing-on-side = { INDEFINITE($thing) } { side }
place-entered = { INDEFINITE($place) }.
place-entered-again = { INDEFINITE($place) } again.
not-seen = I don't see { NEGATED($what) }.
seen-after-all = I do see { INDEFINITE($thing) }.
none-in-view = No { $thing } that I can see.
unknown-word = I don't know the word "{ $word }".
no-lettering = I don't quote lettering in a caption. Ask me to read it.
which-level = Say detail low, medium, high or auto.

## Questions

no-subject = Say what I should look for.
no-detector = I can't find or count that, because my detector's model is missing.
presence-unknown = I can't tell whether I see { $what }.

confirmed = { $answer ->
    [yes] Yes, { $pronoun } { $verb }.
   *[no] No, { $pronoun } { $verb }n't.
}
yes-or-no = { $answer ->
    [yes] Yes.
   *[no] No.
}
described = { $subject } { $verb } { $answer }.
doing = { $subject } { $verb } { $action } { $answer }.
placed = I see { $answer } { $place }.
looks-like = This looks like { $answer }.
would-say = I would say { $answer }.

found = I see { INDEFINITE($thing) } { side }.
found-several = I see more than one. The clearest is { side }.
side-unknown = I see { INDEFINITE($thing) }, but I can't tell on which side.
on-side = I see { $things } { side }.
nothing-known-on-side = I can't tell what is { side }.
side-needed = Say on the left, or on the right.

counted = I see { COUNTED($count, $thing) }.
counted-nearby = I see { COUNTED($count, $thing) }, and perhaps more further off.
counted-on-side = I see { COUNTED($count, $thing) } { side }.
counted-some = I count { SPELT($count) }.
none-counted-on-side = I see { PLURAL($thing) }, but I can't pick any out { side }.
count-unknown = I can't tell how many { PLURAL($thing) }.

## Reading

text-read = It says: { $text }
long-text = { $kind ->
    [receipt] A receipt
    [letter] A letter
   *[text] A text
}, { $count } lines.
say-next = Say next for more.
end-of-text = That is the end.
no-text-in-hand = I haven't read anything. Say read this.
unclear-word = (unclear)
doubtful-word = { $word } (unsure)
spelt = { $word }: { $letters }.
word-not-in-text = I didn't find that word in the text.
quoted = The line says: { $text }
quoted-with-caveat = It says: { $text } I may have missed a line, and I can't judge what is safe.
field-not-found = I didn't find { $field ->
    [code] a barcode or a QR code. Turn it slowly, and ask again
    [use_by] a use-by date
    [cooking_time] a cooking time
    [total] a total
    [phone] a phone number
    [date] a date
    [sender] a sender
    [price] that price
   *[number] one number to tell you
}.
topic-not-found = I didn't find a line about that. Say read this, to hear what there is.
code-read = { $shape ->
    [square] A QR code
   *[bars] A barcode
}: { $text }.
product-named = The barcode is for { $name }.
package-named = { INDEFINITE($thing) }. It says { $text }
no-reader = My model for reading is missing, so I can only guess at large text.
sign-seen-on-side = A sign says { $text }, { side }.
aim = { $hint ->
    [nearer] The text is small: move nearer.
    [dark] It is dark: it needs more light.
    [glare] There is glare: tilt it a little.
   *[blurred] It is blurred: hold still, or move back a little.
}
runs-off = { $edge ->
    [left] It runs off to the left: turn left.
    [top] It runs off the top: aim higher.
    [right] It runs off to the right: turn right.
    [bottom] It runs off the bottom: aim lower.
   *[both] It runs off both sides: move back.
}
more-to-read = There is more than I could read.

## Watches

watching = I'll watch for { INDEFINITE($thing) }.
watching-for-hazard = I'll watch for { INDEFINITE($thing) }, but I can miss one, and I can't judge what is safe.
watching-later = I can't watch yet: I am still downloading a model. I will start when it is here.
too-many-watches = I can watch for at most { $most } things. Say stop watching.
not-watching = I am not watching for anything now.
still-watching = I am still watching for { $things }.
watch-ended = I am no longer watching for { INDEFINITE($thing) }. { $why }
watches-ending = I am shutting down, so I am no longer watching for { $things }.
spotted = { INDEFINITE($thing) }, in view.
spotted-on-side = { INDEFINITE($thing) }, { side }.
not-spotted = I am not sure that I see { INDEFINITE($thing) }.

## Memory

recalled = I saw { INDEFINITE($thing) } { $when }.
recalled-in-place = I saw { INDEFINITE($thing) } { $when }, { $place ->
    [beach] on
    [farm] on
    [terrace] on
    [street] on
    [playground] at
   *[other] in
} { INDEFINITE($place) }.
sign-recalled = I saw a sign that says { $text }, { $when }.
recapped = { $when }: { $caption }
just-now = just now
seconds-ago = { $count } seconds ago
minutes-ago = { $count } minutes ago
not-noticed = I didn't notice { NEGATED($what) }.
nothing-passed = I don't remember any other view.
no-memory = I am keeping no memory here, so I can only tell what is in view now.
no-glance-model = I can't remember what we passed, because the model for that is missing.
forgotten = I have forgotten what I saw.

## A venue

no-fact = I don't have that information.
no-fact-model = I can't look that up, because a language model is missing.
no-exhibit = I don't recognise an exhibit here.
which-work = That could be more than one work, and I can't tell which you mean.
work-by = { $title } is by { $maker }.
work-attributed = { $title }: { $maker }.
work-date = { $title } is dated { $date }.
work-material = { $title } is made of { $material }.
work-size = The size of { $title } is { $size }.
work-number = { $title } has the number { $number }.
work-room = { $title } is in { $room }.
work-in-view = I see { $title } { side }.
work-off-show = { $title } is not on show.
work-nowhere = { $title } is in the catalogue, but I don't know where it is.
work-fact = From the label of { $title }: { $fact }
title-and-maker = { $title } by { $maker }
title-and-attribution = { $title }, { $maker }
numbered-room = room { $room }
work-in = { $work } in { $room }
works = The catalogue has { $works }.
works-in = In { $room } you will find { $works }.
more-works = { $count } more
introduction = { $work }. { $details }.

## The voice

voice-changed = { $change ->
    [slower] Slower.
    [faster] Faster.
    [quieter] Quieter.
   *[louder] Louder.
}
voice-at-limit = { $change ->
    [slower] That is my slowest.
    [faster] That is my fastest.
    [quieter] That is my quietest.
   *[louder] That is my loudest.
}
fixed-speed = I can't change the speed of this voice.
still-announcing = I still have earlier texts to say.

## Small talk

help = Ask me, for example: what is in front of me? Where is the door? What does the sign say?
greeting = Hello.
goodbye = Goodbye.
thanks = You're welcome.
here = I'm here.
okay = Okay.
