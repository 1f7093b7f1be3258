### Everything that docent says in Spanish, in Fluent's syntax: https://projectfluent.org/fluent/guide/
### It is model-written. docs/packs.md lists the functions, and pack.toml the forms of a noun.

## Shared

earlier = Antes: { $text }
possibly = Posiblemente: { $text }
heard = He oído: { $text }
# Before the sound "i", "y" becomes "e". pronunciation.toml does the same for every other word.
list = { $items } { $last ->
    [italiano] e
   *[other] y
} { $last }
list-item = { $items }, { $last }
side = { $side ->
    [left] a la izquierda
    [right] a la derecha
   *[ahead] delante
}
a-thing = { NOUN($thing, "a") }
some-things = { $count ->
    [one] { NOUN($thing, "object") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}
several-things = { SPELT($count) } { PLURAL($thing, "bare") }

status = { $state ->
    [loading] Cargando.
    [stopped] Me he detenido.
    [too_dark] Está demasiado oscuro para ver.
    [too_bright] Hay demasiada luz para ver.
    [blurred] La imagen está demasiado borrosa. No se mueva, o revise la lente.
    [no_detail] No distingo nada. Puede que la lente esté tapada.
    [frozen] La imagen se ha congelado.
    [camera_lost] La cámara no envía imágenes.
    [camera_back] La cámara vuelve a funcionar.
    [listening] Escuchando.
    [microphone_lost] No puedo oír: no hay ningún micrófono que funcione.
    [microphone_back] Ya puedo oír otra vez.
    [speaker_lost] No puedo hablar: no hay un altavoz o una voz que funcione.
    [speaker_back] Ya puedo hablar otra vez.
    [recorder_back] El historial se vuelve a guardar.
    [reloaded] Los nuevos ajustes ya se aplican.
   *[ready] Listo.
}
reloaded-in-part = Los nuevos ajustes ya se aplican, pero los hilos y el botón solo cambian al reiniciar.
recorder-lost = El historial no se está guardando completo.

cannot-tell = { $reason ->
    [safety] No puedo juzgar qué es seguro, pero puedo describir lo que veo o leer un letrero.
    [not_visual] No puedo ayudar con eso, pero puedo describir, buscar, contar y leer.
    [no_text] No distingo ningún texto.
    [identity] No digo quiénes son las personas, pero puedo describirlas.
    [unsupported] No puedo hacer eso con este motor, pero puedo describir, buscar y contar.
    [not_understood] No lo he entendido. Diga «ejemplos» para oír algunos.
    [language] No puedo responder a eso en español.
    [loading] Todavía no puedo responder a eso: sigo descargando un modelo. Vuelva a preguntarme en un rato.
   *[unsure] No sabría decirlo.
}

## Languages

languages-spoken = Solo entiendo y hablo { $languages }.
now-speaking = A partir de ahora hablaré en español.
only-in = Esto solo lo tengo en { $language }: { $text }
unknown-thing = No conozco esa palabra en español. Pruebe a decirlo con otra.

## Commands that cannot be read

nothing-asked = Haga una pregunta, o diga «ejemplos».
control-character = Eso contiene un carácter de control.
too-many-words = Dígalo en { $most } palabras como máximo.
word-too-long = Una palabra puede tener { $most } letras como máximo.
prompt-length = Una indicación tiene de una a cuatro palabras.
too-many-bytes = Una orden puede tener { $most } bytes como máximo.
not-json = Eso no es JSON válido.
wrong-keys = Envíe solo una de las claves "text", "prompt" y "say", con una cadena de texto.
nothing-to-say = No hay nada que decir.
link-busy = Todavía estoy leyendo órdenes anteriores.
no-sentence-model = No puedo entender preguntas, porque me falta el modelo de lenguaje. Diga «describe», o nombre una cosa.

## Taking turns

too-many-commands = Acepto como máximo { $most } órdenes por segundo.
still-answering = Todavía estoy respondiendo a órdenes anteriores.
forbidden-words = Mi configuración no me permite usar esas palabras.
answer-failed = Algo ha fallado, así que no puedo responder a eso.
looking-failed = Algo ha fallado, así que no puedo decirle qué hay a la vista. Seguiré intentándolo.
looking-again = Ya puedo volver a decirle qué hay a la vista.
not-caught = No lo he oído bien.
no-speech-model = No puedo oír: no se puede usar el modelo de reconocimiento de voz.
not-listening = Mi configuración no me permite escuchar.
prompt-to-speak = ¿Sí?

## Alerts

no-one-to-call = { $reason ->
    [staff] No puedo llamar a nadie. Llame en voz alta a alguien del personal, o marque el número de emergencias si es urgente.
   *[distress] No puedo llamar a nadie. Pida ayuda en voz alta ahora, o llame al número de emergencias.
}

## Safety

hazard-seen = Veo { NOUN($thing, "object") }. No puedo juzgar qué es seguro.
hazard-seen-on-side = Veo { NOUN($thing, "object") } { side }. No puedo juzgar qué es seguro.
with-caveat = { $said } No puedo juzgar qué es seguro.
hazard-not-ruled-out = No puedo descartarlo, y no puedo juzgar qué es seguro.

## Captions and prompts

view-unclear = No sabría decir qué hay a la vista.
landmarks = { $things }.
things-seen = { $things }.
thing-on-side = { NOUN($thing, "a") } { side }
place-entered = { NOUN($place, "a") }.
place-entered-again = Otra vez { NOUN($place, "a") }.
not-seen = No veo { NOUN($what, "none") }.
seen-after-all = Sí que veo { NOUN($thing, "object") }.
none-in-view = No alcanzo a ver { NOUN($thing, "none") }.
no-lettering = No cito textos en una descripción. Pídame que lo lea.
which-level = Diga «detalle bajo», «detalle medio», «detalle alto» o «detalle automático».

## Questions

no-subject = Dígame qué debo buscar.
no-detector = No puedo buscar ni contar eso, porque me falta el modelo del detector.
presence-unknown = No sabría decir si veo { NOUN($what, "any") }.

yes-or-no = { $answer ->
    [yes] Sí.
   *[no] No.
}
looks-like = Esto parece { NOUN($answer, "a") }.
colour-is = Es de color { COLOUR($answer) }.

found = Veo { NOUN($thing, "object") } { side }.
found-several = Veo más de uno. El que mejor distingo está { side }.
side-unknown = Veo { NOUN($thing, "object") }, pero no sabría decir de qué lado.
on-side = Veo { $things } { side }.
nothing-known-on-side = No sabría decir qué hay { side }.
side-needed = Diga «a la izquierda» o «a la derecha».

counted = Veo { $count ->
    [one] { NOUN($thing, "object") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}.
counted-nearby = Veo { $count ->
    [one] { NOUN($thing, "object") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}, y quizá haya más a lo lejos.
counted-on-side = Veo { $count ->
    [one] { NOUN($thing, "object") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
} { side }.
counted-some = { $count ->
    [one] He contado uno.
   *[other] He contado { SPELT($count) }.
}
none-counted-on-side = Veo { PLURAL($thing, "bare") }, pero no consigo distinguir { NOUN($thing, "none") } { side }.
count-unknown = No sabría decir { PLURAL($thing, "quantity") } hay.

## Reading

text-read = Dice: { $text }
long-text = { $kind ->
    [receipt] Un recibo
    [letter] Una carta
   *[text] Un texto
} de { $count ->
    [one] una línea
   *[other] { $count } líneas
}.
say-next = Diga «siguiente» para oír más.
end-of-text = Ese es el final.
no-text-in-hand = No he leído nada. Diga «lee esto».
unclear-word = (ilegible)
doubtful-word = { $word } (dudoso)
spelt = { $word }: { $letters }.
word-not-in-text = No he encontrado esa palabra en el texto.
quoted = La línea dice: { $text }
quoted-with-caveat = Dice: { $text } Puede que me haya saltado alguna línea, y no puedo juzgar qué es seguro.
field-not-found = No he encontrado { $field ->
    [code] ningún código de barras ni código QR. Gire el objeto despacio y vuelva a preguntar
    [use_by] ninguna fecha de caducidad
    [cooking_time] ningún tiempo de cocción
    [total] ningún total
    [phone] ningún número de teléfono
    [date] ninguna fecha
    [sender] ningún remitente
    [price] ese precio
   *[number] un número concreto que decirle
}.
topic-not-found = No he encontrado ninguna línea sobre eso. Diga «lee esto» para oír lo que hay.
code-read = { $shape ->
    [square] Un código QR
   *[bars] Un código de barras
}: { $text }.
product-named = El código de barras corresponde a { $name }.
package-named = { NOUN($thing, "a") }. Dice: { $text }
no-reader = Me falta el modelo de lectura, así que solo puedo intentar adivinar los textos de letra grande.
sign-seen-on-side = Un letrero { side } dice: { $text }.
aim = { $hint ->
    [nearer] La letra es pequeña: acérquese.
    [dark] Está oscuro: hace falta más luz.
    [glare] Hay reflejos: inclínelo un poco.
   *[blurred] Se ve borroso: no se mueva, o aléjese un poco.
}
runs-off = { $edge ->
    [left] El texto se sale por la izquierda: gire a la izquierda.
    [top] El texto se sale por arriba: apunte más arriba.
    [right] El texto se sale por la derecha: gire a la derecha.
    [bottom] El texto se sale por abajo: apunte más abajo.
   *[both] El texto se sale por los dos lados: aléjese.
}
more-to-read = Hay más texto del que he podido leer.

## Watches

watching = Le avisaré si veo { NOUN($thing, "object") }.
watching-for-hazard = Le avisaré si veo { NOUN($thing, "object") }, pero se me puede pasar por alto, y no puedo juzgar qué es seguro.
watching-later = Todavía no puedo buscar: sigo descargando un modelo. Empezaré cuando lo tenga.
too-many-watches = Puedo buscar como máximo { $most } cosas a la vez. Diga «deja de buscar».
not-watching = Ahora no estoy buscando nada.
still-watching = Sigo buscando lo siguiente: { $things }.
watch-ended = He dejado de buscar { NOUN($thing, "object") }. { $why }
watches-ending = Me estoy apagando, así que dejo de buscar lo siguiente: { $things }.
spotted = { NOUN($thing, "a") }, a la vista.
spotted-on-side = { NOUN($thing, "a") }, { side }.
not-spotted = No sé con certeza si veo { NOUN($thing, "object") }.

## Memory

recalled = Vi { NOUN($thing, "object") } { $when }.
recalled-in-place = Vi { NOUN($thing, "object") } { $when }, en { NOUN($place, "a") }.
sign-recalled = { $when } vi un letrero que dice: { $text }.
recapped = { $when }: { $caption }
just-now = hace un momento
seconds-ago = hace { $count } segundos
minutes-ago = hace { $count ->
    [one] un minuto
   *[other] { $count } minutos
}
not-noticed = No recuerdo haber visto { NOUN($what, "none") }.
nothing-passed = No recuerdo ninguna otra escena.
no-memory = Aquí no guardo recuerdos, así que solo puedo decir lo que está a la vista ahora.
no-glance-model = No puedo recordar por dónde hemos pasado, porque me falta el modelo para eso.
forgotten = He olvidado lo que vi.

## A venue

no-fact = No tengo esa información.
no-fact-model = No puedo consultarlo, porque falta un modelo de lenguaje.
no-exhibit = No reconozco aquí ninguna pieza de la exposición.
which-work = Podría ser más de una obra, y no sé a cuál se refiere.
work-by = La obra { $title } es de { $maker }.
work-attributed = { $title }: { $maker }.
work-date = Fecha de la obra { $title }: { $date }.
work-material = Material de la obra { $title }: { $material }.
work-size = Dimensiones de la obra { $title }: { $size }.
work-number = La obra { $title } tiene el número { $number }.
work-room = La obra { $title } está en { $room }.
work-in-view = Veo la obra { $title } { side }.
work-off-show = La obra { $title } no está expuesta.
work-nowhere = La obra { $title } figura en el catálogo, pero no sé dónde está.
work-fact = Según la ficha de la obra { $title }: { $fact }
title-and-maker = { $title }, de { $maker }
title-and-attribution = { $title }, { $maker }
numbered-room = la sala { $room }
work-in = { $work }, en { $room }
works = El catálogo incluye { $works }.
works-in = En { $room } encontrará { $works }.
more-works = { $count ->
    [one] una obra más
   *[other] { $count } obras más
}
introduction = { $work }. { $details }.

## The voice

voice-changed = { $change ->
    [slower] Más despacio.
    [faster] Más rápido.
    [quieter] Más bajo.
   *[louder] Más alto.
}
voice-at-limit = { $change ->
    [slower] No puedo hablar más despacio.
    [faster] No puedo hablar más rápido.
    [quieter] No puedo hablar más bajo.
   *[louder] No puedo hablar más alto.
}
fixed-speed = No puedo cambiar la velocidad de esta voz.
still-announcing = Todavía tengo textos anteriores por decir.

## Small talk

help = Pregúnteme, por ejemplo: ¿qué hay delante de mí? ¿Dónde está la puerta? ¿Qué dice el letrero?
greeting = Hola.
goodbye = Adiós.
thanks = De nada.
here = Aquí estoy.
okay = De acuerdo.
