### This is everything that docent says in Italian, in Fluent's syntax. It is model-written.
### docent calls the listener "Lei", and gives neither the listener nor itself a gender.

## Shared

earlier = Prima: { $text }
possibly = Forse: { $text }
heard = Ho sentito: { $text }
list = { $items } e { $last }
list-item = { $items }, { $last }
side = { $side ->
    [left] a sinistra
    [right] a destra
   *[ahead] davanti
}
a-thing = { NOUN($thing, "a") }
some-things = { $count ->
    [one] { NOUN($thing, "one") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}
several-things = { SPELT($count) } { PLURAL($thing, "bare") }

status = { $state ->
    [loading] Caricamento in corso.
    [stopped] Mi fermo.
    [too_dark] È troppo buio per vedere.
    [too_bright] C'è troppa luce per vedere.
    [blurred] L'immagine è troppo sfocata. Non si muova, oppure controlli l'obiettivo.
    [no_detail] Non distinguo nulla. L'obiettivo potrebbe essere coperto.
    [frozen] L'immagine si è bloccata.
    [camera_lost] La telecamera non invia immagini.
    [camera_back] La telecamera funziona di nuovo.
    [listening] Sono in ascolto.
    [microphone_lost] Non riesco a sentire: manca un microfono funzionante.
    [microphone_back] Sento di nuovo.
    [speaker_lost] Non posso parlare: manca un altoparlante o una voce funzionante.
    [speaker_back] Posso parlare di nuovo.
    [recorder_back] La cronologia viene di nuovo salvata.
    [reloaded] Le nuove impostazioni sono attive.
   *[ready] Tutto pronto.
}
reloaded-in-part = Le nuove impostazioni sono attive, ma i thread e il pulsante cambiano solo al riavvio.
recorder-lost = La cronologia non viene salvata per intero.

cannot-tell = { $reason ->
    [safety] Non posso giudicare che cosa è sicuro, ma posso descrivere ciò che vedo o leggere un cartello.
    [not_visual] In questo non posso aiutarla, ma posso descrivere, cercare, contare e leggere.
    [no_text] Non riesco a distinguere nessun testo.
    [identity] Non dico chi sono le persone, ma posso descriverle.
    [unsupported] Con questo motore non posso farlo, ma posso descrivere, cercare e contare.
    [not_understood] Non ho capito. Dica «istruzioni» per avere qualche esempio.
    [language] A questo non posso rispondere in italiano.
    [loading] Non posso ancora rispondere: sto finendo di scaricare un modello. Me lo richieda tra poco.
   *[unsure] Non saprei dirlo.
}

## Languages

languages-spoken = Capisco e parlo solo { $languages }.
now-speaking = D'ora in poi parlerò italiano.
only-in = Ho questo testo solo in { $language }: { $text }
unknown-thing = Non conosco questa parola in italiano. Provi a usarne un'altra.

## Commands that cannot be read

nothing-asked = Faccia una domanda, oppure dica «istruzioni».
control-character = Il testo contiene un carattere di controllo.
too-many-words = Lo dica in non più di { $most } parole.
word-too-long = Una parola può avere al massimo { $most } lettere.
prompt-length = Uno spunto deve avere da una a quattro parole.
too-many-bytes = Un comando può avere al massimo { $most } byte.
not-json = Questo non è JSON valido.
wrong-keys = Invii una sola chiave tra "text", "prompt" e "say", con una stringa come valore.
nothing-to-say = Non c'è nulla da dire.
link-busy = Sto ancora leggendo i comandi precedenti.
no-sentence-model = Non riesco a capire le domande, perché mi manca il modello linguistico. Dica «descrivi», oppure il nome di un oggetto.

## Taking turns

too-many-commands = Accetto al massimo { $most } comandi al secondo.
still-answering = Sto ancora rispondendo ai comandi precedenti.
forbidden-words = Le mie impostazioni non mi permettono di usare queste parole.
answer-failed = Qualcosa è andato storto, quindi non posso rispondere.
looking-failed = Qualcosa è andato storto, quindi non posso dirle che cosa c'è in vista. Continuerò a provare.
looking-again = Posso di nuovo dirle che cosa c'è in vista.
not-caught = Non ho sentito bene.
no-speech-model = Non riesco a sentire: il modello di riconoscimento vocale non è utilizzabile.
not-listening = Le mie impostazioni non mi permettono di ascoltare.
prompt-to-speak = Mi dica.

## Alerts

no-one-to-call = { $reason ->
    [staff] Non posso chiamare nessuno. Chiami ad alta voce qualcuno del personale o, se è urgente, telefoni al numero di emergenza.
   *[distress] Non posso chiamare nessuno. Chieda subito aiuto ad alta voce, oppure telefoni al numero di emergenza.
}

## Safety

hazard-seen = Vedo { NOUN($thing, "a") }. Non posso giudicare che cosa è sicuro.
hazard-seen-on-side = Vedo { NOUN($thing, "a") } { side }. Non posso giudicare che cosa è sicuro.
with-caveat = { $said } Non posso giudicare che cosa è sicuro.
hazard-not-ruled-out = Non posso escluderlo e non posso giudicare che cosa è sicuro.

## Captions and prompts

view-unclear = Non riesco a capire che cosa c'è in vista.
landmarks = { $things }.
things-seen = { $things }.
thing-on-side = { NOUN($thing, "a") } { side }
place-entered = { NOUN($place, "a") }.
place-entered-again = Di nuovo { NOUN($place, "a") }.
not-seen = Non vedo { NOUN($what, "no") }.
seen-after-all = In effetti vedo { NOUN($thing, "a") }.
none-in-view = Non riesco a vedere { NOUN($thing, "no") }.
no-lettering = Nelle descrizioni non cito le scritte. Mi chieda di leggerle.
which-level = Dica «dettaglio basso», «dettaglio medio», «dettaglio alto» o «dettaglio automatico».

## Questions

no-subject = Mi dica che cosa devo cercare.
no-detector = Non posso cercare né contare, perché mi manca il modello di rilevamento.
presence-unknown = Non saprei dire se vedo { NOUN($what, "a") }.

yes-or-no = { $answer ->
    [yes] Sì.
   *[no] No.
}
looks-like = Mi sembra di vedere { NOUN($answer, "a") }.
colour-is = Il colore è { COLOUR($answer) }.

found = Vedo { NOUN($thing, "a") } { side }.
found-several = Ne vedo almeno due. Ciò che distinguo meglio è { side }.
side-unknown = Vedo { NOUN($thing, "a") }, ma non saprei dire da che parte.
on-side = Vedo { $things } { side }.
nothing-known-on-side = Non riesco a capire che cosa c'è { side }.
side-needed = Dica «a sinistra» oppure «a destra».

counted = Vedo { $count ->
    [one] { NOUN($thing, "one") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}.
counted-nearby = Vedo { $count ->
    [one] { NOUN($thing, "one") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}, e forse più lontano ce ne sono ancora.
counted-on-side = Vedo { $count ->
    [one] { NOUN($thing, "one") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
} { side }.
counted-some = { $count ->
    [one] Il mio conteggio è uno.
   *[other] Ne conto { SPELT($count) }.
}
none-counted-on-side = Vedo { PLURAL($thing, "a") }, ma { side } non riesco a distinguerne.
count-unknown = Non saprei dire { PLURAL($thing, "how_many") } ci siano.

## Reading

text-read = C'è scritto: { $text }
long-text = { $kind ->
    [receipt] Uno scontrino
    [letter] Una lettera
   *[text] Un testo
}, { $count ->
    [one] una riga
   *[other] { $count } righe
}.
say-next = Dica «avanti» per continuare.
end-of-text = Il testo finisce qui.
no-text-in-hand = Non ho letto nulla. Dica «leggi questo».
unclear-word = (illeggibile)
doubtful-word = { $word } (lettura incerta)
spelt = { $word }: { $letters }.
word-not-in-text = Non ho trovato questa parola nel testo.
quoted = La riga dice: { $text }
quoted-with-caveat = C'è scritto: { $text } Potrei aver saltato una riga e non posso giudicare che cosa è sicuro.
field-not-found = Non ho trovato { $field ->
    [code] né un codice a barre né un codice QR. Giri lentamente l'oggetto e me lo richieda
    [use_by] una data di scadenza
    [cooking_time] un tempo di cottura
    [total] un totale
    [phone] un numero di telefono
    [date] una data
    [sender] un mittente
    [price] quel prezzo
   *[number] un numero preciso da dirle
}.
topic-not-found = Non ho trovato una riga che ne parli. Dica «leggi questo» per sentire che cosa c'è scritto.
code-read = { $shape ->
    [square] Un codice QR
   *[bars] Un codice a barre
}: { $text }.
product-named = Il codice a barre corrisponde a { $name }.
package-named = { NOUN($thing, "a") }. C'è scritto: { $text }
no-reader = Mi manca il modello per la lettura, quindi posso solo provare a indovinare le scritte grandi.
sign-seen-on-side = Su un cartello { side } c'è scritto: { $text }.
aim = { $hint ->
    [nearer] Il testo è piccolo: si avvicini.
    [dark] È buio: serve più luce.
    [glare] C'è un riflesso: inclini un po' il testo.
   *[blurred] L'immagine è sfocata: non si muova, oppure allontani un po' la telecamera.
}
runs-off = { $edge ->
    [left] Il testo è tagliato a sinistra: punti più a sinistra.
    [top] Il testo è tagliato in alto: punti più in alto.
    [right] Il testo è tagliato a destra: punti più a destra.
    [bottom] Il testo è tagliato in basso: punti più in basso.
   *[both] Il testo è tagliato su entrambi i lati: allontani la telecamera.
}
more-to-read = C'è dell'altro, che non ho potuto leggere.

## Watches

watching = La avviso se vedo { NOUN($thing, "a") }.
watching-for-hazard = La avviso se vedo { NOUN($thing, "a") }, ma potrei non accorgermene e non posso giudicare che cosa è sicuro.
watching-later = Non posso ancora cercare: sto finendo di scaricare un modello. Comincerò appena sarà pronto.
too-many-watches = Posso cercare al massimo { $most } cose alla volta. Dica «smetti di cercare».
not-watching = Ora non sto cercando nulla.
still-watching = Sto ancora cercando { $things }.
watch-ended = Non sto più cercando { NOUN($thing, "a") }. { $why }
watches-ending = Mi sto spegnendo, quindi non sto più cercando { $things }.
spotted = { NOUN($thing, "a") }, in vista.
spotted-on-side = { NOUN($thing, "a") }, { side }.
not-spotted = Non ho la certezza di vedere { NOUN($thing, "a") }.

## Memory

recalled = Ho visto { NOUN($thing, "a") } { $when }.
recalled-in-place = Ho visto { NOUN($thing, "a") } { $when }, { $place ->
    [beach] su
    [terrace] su
   *[other] in
} { NOUN($place, "a") }.
sign-recalled = { $when } ho visto un cartello con scritto: { $text }.
recapped = { $when }: { $caption }
just-now = un attimo fa
seconds-ago = { $count } secondi fa
minutes-ago = { $count ->
    [one] un minuto fa
   *[other] { $count } minuti fa
}
not-noticed = Non ho notato { NOUN($what, "no") }.
nothing-passed = Non ricordo di aver visto altro.
no-memory = Qui non conservo ricordi, quindi posso dire solo che cosa c'è in vista adesso.
no-glance-model = Non posso ricordare che cosa abbiamo incontrato, perché mi manca il modello necessario.
forgotten = Ho dimenticato ciò che ho visto.

## A venue

no-fact = Non ho questa informazione.
no-fact-model = Non posso cercare questa informazione, perché manca un modello linguistico.
no-exhibit = Qui non riconosco nessun'opera esposta.
which-work = Potrebbe trattarsi di più opere, e non saprei dire quale intende.
work-by = L'opera { $title } è di { $maker }.
work-attributed = { $title }: { $maker }.
work-date = L'opera { $title } è datata { $date }.
work-material = L'opera { $title } è realizzata in { $material }.
work-size = L'opera { $title } misura { $size }.
work-number = L'opera { $title } ha il numero { $number }.
work-room = L'opera { $title } si trova in { $room }.
work-in-view = Vedo l'opera { $title } { side }.
work-off-show = L'opera { $title } non è esposta.
work-nowhere = L'opera { $title } è in catalogo, ma non so dove si trovi.
work-fact = Dalla didascalia dell'opera { $title }: { $fact }
title-and-maker = { $title } di { $maker }
title-and-attribution = { $title }, { $maker }
numbered-room = sala { $room }
work-in = { $work } in { $room }
works = Il catalogo comprende { $works }.
works-in = In { $room } troverà { $works }.
more-works = { $count ->
    [one] un'altra opera
   *[other] altre { $count } opere
}
introduction = { $work }. { $details }.

## The voice

voice-changed = { $change ->
    [slower] Parlo più lentamente.
    [faster] Parlo più velocemente.
    [quieter] Abbasso la voce.
   *[louder] Alzo la voce.
}
voice-at-limit = { $change ->
    [slower] Questa è la mia velocità minima.
    [faster] Questa è la mia velocità massima.
    [quieter] Questo è il mio volume minimo.
   *[louder] Questo è il mio volume massimo.
}
fixed-speed = Non posso cambiare la velocità di questa voce.
still-announcing = Ho ancora dei testi precedenti da dire.

## Small talk

help = Mi chieda, per esempio: che cosa c'è davanti a me? Dov'è la porta? Che cosa c'è scritto sul cartello?
greeting = Salve.
goodbye = Arrivederci.
thanks = Prego.
here = Sono qui.
okay = Va bene.
