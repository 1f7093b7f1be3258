### Everything that docent says in German, in Fluent's syntax: https://projectfluent.org/fluent/guide/
### It is model-written. docs/packs.md lists the functions, and pack.toml has the forms of a noun.

## Shared

earlier = Vorhin: { $text }
possibly = Möglicherweise: { $text }
heard = Gehört: { $text }
list = { $items } und { $last }
list-item = { $items }, { $last }
side = { $side ->
    [left] links
    [right] rechts
   *[ahead] geradeaus
}
a-thing = { NOUN($thing, "a") }
some-things = { $count ->
    [one] { NOUN($thing, "acc") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}
several-things = { SPELT($count) } { PLURAL($thing, "bare") }

status = { $state ->
    [loading] Ich starte.
    [stopped] Angehalten.
    [too_dark] Es ist zu dunkel, um etwas zu erkennen.
    [too_bright] Es ist zu hell, um etwas zu erkennen.
    [blurred] Das Bild ist zu unscharf. Halten Sie still, oder prüfen Sie die Linse.
    [no_detail] Ich kann nichts erkennen. Vielleicht ist die Linse verdeckt.
    [frozen] Das Bild ist eingefroren.
    [camera_lost] Die Kamera sendet keine Bilder.
    [camera_back] Die Kamera funktioniert wieder.
    [listening] Ich höre zu.
    [microphone_lost] Ich kann nichts hören: Es gibt kein funktionierendes Mikrofon.
    [microphone_back] Ich kann wieder hören.
    [speaker_lost] Ich kann nicht sprechen: Der Lautsprecher oder die Stimme funktioniert nicht.
    [speaker_back] Ich kann wieder sprechen.
    [recorder_back] Der Verlauf wird wieder gespeichert.
    [reloaded] Die neuen Einstellungen sind aktiv.
   *[ready] Bereit.
}
reloaded-in-part = Die neuen Einstellungen sind aktiv, aber die Threads und die Taste ändern sich erst bei einem Neustart.
recorder-lost = Der Verlauf wird nicht vollständig gespeichert.

cannot-tell = { $reason ->
    [safety] Ich kann nicht beurteilen, was sicher ist, aber ich kann die Umgebung beschreiben oder ein Schild vorlesen.
    [not_visual] Dabei kann ich nicht helfen, aber ich kann beschreiben, suchen, zählen und vorlesen.
    [no_text] Ich kann keinen Text erkennen.
    [identity] Ich sage nicht, wer jemand ist, aber ich kann Personen beschreiben.
    [unsupported] Das kann ich mit diesem Modell nicht, aber ich kann beschreiben, suchen und zählen.
    [not_understood] Das habe ich nicht verstanden. Sagen Sie „Anleitung“, um Beispiele zu hören.
    [language] Das kann ich auf Deutsch nicht beantworten.
    [loading] Das kann ich noch nicht beantworten: Ich lade noch ein Modell herunter. Fragen Sie mich bald noch einmal.
   *[unsure] Das kann ich nicht sagen.
}

## Languages

languages-spoken = Ich verstehe und spreche nur { $languages }.
now-speaking = Ich spreche ab jetzt Deutsch.
only-in = Das habe ich nur auf { $language }: { $text }
unknown-thing = Dieses Wort kenne ich auf Deutsch nicht. Versuchen Sie es mit einem anderen Wort dafür.

## Commands that cannot be read

nothing-asked = Stellen Sie eine Frage, oder sagen Sie „Anleitung“.
control-character = Die Eingabe enthält ein Steuerzeichen.
too-many-words = Sagen Sie es in höchstens { $most } Wörtern.
word-too-long = Ein Wort darf höchstens { $most } Buchstaben haben.
prompt-length = Ein Stichwort besteht aus ein bis vier Wörtern.
too-many-bytes = Ein Befehl darf höchstens { $most } Byte lang sein.
not-json = Das ist kein gültiges JSON.
wrong-keys = Senden Sie entweder "text", "prompt" oder "say", als Zeichenkette.
nothing-to-say = Es gibt nichts zu sagen.
link-busy = Ich lese noch frühere Befehle.
no-sentence-model = Ich kann keine Fragen verstehen, weil mein Sprachmodell fehlt. Sagen Sie „beschreiben“, oder nennen Sie einen Gegenstand.

## Taking turns

too-many-commands = Ich nehme höchstens { $most } Befehle pro Sekunde an.
still-answering = Ich beantworte noch frühere Befehle.
forbidden-words = Ich bin so eingestellt, dass ich diese Wörter nicht verwende.
answer-failed = Etwas ist schiefgegangen, deshalb kann ich das nicht beantworten.
looking-failed = Etwas ist schiefgegangen, deshalb kann ich Ihnen nicht sagen, was zu sehen ist. Ich versuche es weiter.
looking-again = Ich kann Ihnen wieder sagen, was zu sehen ist.
not-caught = Das habe ich akustisch nicht verstanden.
no-speech-model = Ich kann nichts hören: Das Modell zur Spracherkennung lässt sich nicht verwenden.
not-listening = Ich bin so eingestellt, dass ich nicht zuhöre.
prompt-to-speak = Ja, bitte?

## Alerts

no-one-to-call = { $reason ->
    [staff] Ich kann niemanden rufen. Rufen Sie laut nach dem Personal, oder wählen Sie den Notruf, wenn es dringend ist.
   *[distress] Ich kann niemanden rufen. Rufen Sie jetzt laut um Hilfe, oder wählen Sie den Notruf.
}

## Safety

hazard-seen = Ich sehe { NOUN($thing, "acc") }. Ich kann nicht beurteilen, was sicher ist.
hazard-seen-on-side = Ich sehe { side } { NOUN($thing, "acc") }. Ich kann nicht beurteilen, was sicher ist.
with-caveat = { $said } Ich kann nicht beurteilen, was sicher ist.
hazard-not-ruled-out = Das kann ich nicht ausschließen, und ich kann nicht beurteilen, was sicher ist.

## Captions and prompts

view-unclear = Ich kann nicht erkennen, was im Bild ist.
landmarks = { $things }.
things-seen = { $things }.
thing-on-side = { side } { NOUN($thing, "a") }
place-entered = { NOUN($place, "a") }.
place-entered-again = Wieder { NOUN($place, "a") }.
not-seen = Ich sehe { NOUN($what, "none") }.
seen-after-all = Ich sehe doch { NOUN($thing, "acc") }.
none-in-view = Ich kann { NOUN($thing, "none") } entdecken.
no-lettering = In einer Beschreibung gebe ich keine Schrift wieder. Bitten Sie mich, sie vorzulesen.
which-level = Sagen Sie „Detail niedrig“, „Detail mittel“, „Detail hoch“ oder „Detail automatisch“.

## Questions

no-subject = Sagen Sie mir, wonach ich suchen soll.
no-detector = Das kann ich nicht suchen oder zählen, weil mein Modell zur Objekterkennung fehlt.
presence-unknown = Ich kann nicht sagen, ob ich { NOUN($what, "acc") } sehe.

yes-or-no = { $answer ->
    [yes] Ja.
   *[no] Nein.
}
looks-like = Das sieht aus wie { NOUN($answer, "a") }.
colour-is = Die Farbe ist { COLOUR($answer) }.

found = Ich sehe { side } { NOUN($thing, "acc") }.
found-several = Ich sehe mehrere, am deutlichsten { side }.
side-unknown = Ich sehe { NOUN($thing, "acc") }, kann aber nicht sagen, auf welcher Seite.
on-side = Ich sehe { side } { $things }.
nothing-known-on-side = Ich kann nicht erkennen, was sich { side } befindet.
side-needed = Sagen Sie „Was ist links?“ oder „Was ist rechts?“

counted = Ich sehe { $count ->
    [one] { NOUN($thing, "acc") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}.
counted-nearby = Ich sehe { $count ->
    [one] { NOUN($thing, "acc") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}, und weiter weg vielleicht noch mehr.
counted-on-side = Ich sehe { side } { $count ->
    [one] { NOUN($thing, "acc") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}.
counted-some = { $count ->
    [one] Ich komme beim Zählen auf eins.
   *[other] Ich zähle { SPELT($count) }.
}
none-counted-on-side = Ich sehe { PLURAL($thing, "acc") }, kann aber { side } keine erkennen.
count-unknown = Ich kann nicht sagen, wie viele { PLURAL($thing, "bare") } es sind.

## Reading

text-read = Da steht: { $text }
long-text = { $kind ->
    [receipt] Ein Kassenbon
    [letter] Ein Brief
   *[text] Ein Text
}, { $count ->
    [one] eine Zeile
   *[other] { $count } Zeilen
}.
say-next = Sagen Sie „weiterlesen“, um mehr zu hören.
end-of-text = Das ist das Ende.
no-text-in-hand = Ich habe noch nichts gelesen. Sagen Sie „vorlesen“.
unclear-word = (unleserlich)
doubtful-word = { $word } (unsicher)
spelt = { $word }: { $letters }.
word-not-in-text = Dieses Wort habe ich im Text nicht gefunden.
quoted = In der Zeile steht: { $text }
quoted-with-caveat = Da steht: { $text } Ich habe vielleicht eine Zeile übersehen, und ich kann nicht beurteilen, was sicher ist.
field-not-found = Ich habe { $field ->
    [code] keinen Strichcode und keinen QR-Code gefunden. Drehen Sie den Gegenstand langsam, und fragen Sie noch einmal
    [use_by] kein Haltbarkeitsdatum gefunden
    [cooking_time] keine Garzeit gefunden
    [total] keinen Gesamtbetrag gefunden
    [phone] keine Telefonnummer gefunden
    [date] kein Datum gefunden
    [sender] keinen Absender gefunden
    [price] diesen Preis nicht gefunden
   *[number] keine eindeutige Zahl gefunden, die ich Ihnen nennen könnte
}.
topic-not-found = Dazu habe ich keine Zeile gefunden. Sagen Sie „vorlesen“, um zu hören, was da steht.
code-read = { $shape ->
    [square] Ein QR-Code
   *[bars] Ein Strichcode
}: { $text }.
product-named = Der Strichcode steht für { $name }.
package-named = { NOUN($thing, "a") }. Darauf steht: { $text }
no-reader = Mein Modell zum Lesen fehlt, deshalb kann ich nur große Schrift erraten.
sign-seen-on-side = Auf einem Schild { side } steht: { $text }.
aim = { $hint ->
    [nearer] Die Schrift ist klein: Gehen Sie näher heran.
    [dark] Es ist dunkel: Ich brauche mehr Licht.
    [glare] Es spiegelt: Neigen Sie den Text ein wenig.
   *[blurred] Es ist unscharf: Halten Sie still, oder nehmen Sie etwas mehr Abstand.
}
runs-off = { $edge ->
    [left] Der Text ist links abgeschnitten: Schwenken Sie nach links.
    [top] Der Text ist oben abgeschnitten: Schwenken Sie nach oben.
    [right] Der Text ist rechts abgeschnitten: Schwenken Sie nach rechts.
    [bottom] Der Text ist unten abgeschnitten: Schwenken Sie nach unten.
   *[both] Der Text ist auf beiden Seiten abgeschnitten: Nehmen Sie mehr Abstand.
}
more-to-read = Da steht mehr, als ich lesen konnte.

## Watches

watching = Ich halte nach { NOUN($thing, "dat") } Ausschau.
watching-for-hazard = Ich halte nach { NOUN($thing, "dat") } Ausschau, aber ich kann etwas übersehen, und ich kann nicht beurteilen, was sicher ist.
watching-later = Ich kann noch nicht Ausschau halten: Ich lade noch ein Modell herunter. Sobald es da ist, fange ich an.
too-many-watches = Ich kann nach höchstens { $most } Dingen Ausschau halten. Sagen Sie „Suche beenden“.
not-watching = Ich halte jetzt nach nichts Ausschau.
still-watching = Ich halte weiterhin nach Folgendem Ausschau: { $things }.
watch-ended = Ich halte nicht mehr nach { NOUN($thing, "dat") } Ausschau. { $why }
watches-ending = Ich schalte mich ab und halte deshalb nach Folgendem nicht mehr Ausschau: { $things }.
spotted = { NOUN($thing, "a") } in Sicht.
spotted-on-side = { NOUN($thing, "a") }, { side }.
not-spotted = Ich bin nicht sicher, ob ich { NOUN($thing, "acc") } sehe.

## Memory

recalled = Ich habe { $when } { NOUN($thing, "acc") } gesehen.
recalled-in-place = Ich habe { $when } { NOUN($place, "in") } { NOUN($thing, "acc") } gesehen.
sign-recalled = Ich habe { $when } ein Schild gesehen, auf dem steht: { $text }.
recapped = { $when }: { $caption }
just-now = gerade eben
seconds-ago = vor { $count } Sekunden
minutes-ago = { $count ->
    [one] vor einer Minute
   *[other] vor { $count } Minuten
}
not-noticed = Ich habe { NOUN($what, "none") } bemerkt.
nothing-passed = Ich erinnere mich an keine andere Ansicht.
no-memory = Ich merke mir hier nichts, deshalb kann ich nur sagen, was gerade zu sehen ist.
no-glance-model = Ich kann mir nicht merken, woran wir vorbeigekommen sind, weil das Modell dafür fehlt.
forgotten = Ich habe vergessen, was ich gesehen habe.

## A venue

no-fact = Diese Information habe ich nicht.
no-fact-model = Das kann ich nicht nachschlagen, weil ein Sprachmodell fehlt.
no-exhibit = Ich erkenne hier kein Ausstellungsstück.
which-work = Dafür kommt mehr als ein Werk infrage, und ich kann nicht sagen, welches Sie meinen.
work-by = Das Werk { $title } stammt von { $maker }.
work-attributed = { $title }: { $maker }.
work-date = Datierung des Werks { $title }: { $date }.
work-material = Material des Werks { $title }: { $material }.
work-size = Maße des Werks { $title }: { $size }.
work-number = Das Werk { $title } hat die Nummer { $number }.
work-room = Standort des Werks { $title }: { $room }.
work-in-view = Ich sehe { side } das Werk { $title }.
work-off-show = Das Werk { $title } ist nicht ausgestellt.
work-nowhere = Das Werk { $title } steht im Katalog, aber ich weiß nicht, wo es sich befindet.
work-fact = Aus der Beschriftung des Werks { $title }: { $fact }
title-and-maker = { $title } von { $maker }
title-and-attribution = { $title }, { $maker }
numbered-room = Raum { $room }
work-in = { $work } (Standort: { $room })
works = Der Katalog verzeichnet { $works }.
works-in = { $room }: Dort finden Sie { $works }.
more-works = { $count ->
    [one] ein weiteres Werk
   *[other] { $count } weitere Werke
}
introduction = { $work }. { $details }.

## The voice

voice-changed = { $change ->
    [slower] Langsamer.
    [faster] Schneller.
    [quieter] Leiser.
   *[louder] Lauter.
}
voice-at-limit = { $change ->
    [slower] Langsamer kann ich nicht sprechen.
    [faster] Schneller kann ich nicht sprechen.
    [quieter] Leiser kann ich nicht sprechen.
   *[louder] Lauter kann ich nicht sprechen.
}
fixed-speed = Das Tempo dieser Stimme kann ich nicht ändern.
still-announcing = Ich muss noch frühere Texte ansagen.

## Small talk

help = Fragen Sie mich zum Beispiel: Was ist vor mir? Wo ist die Tür? Was steht auf dem Schild?
greeting = Guten Tag.
goodbye = Auf Wiedersehen.
thanks = Gern geschehen.
here = Ich bin da.
okay = In Ordnung.
