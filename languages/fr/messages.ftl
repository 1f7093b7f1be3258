### This is everything that docent says in French, in Fluent's syntax: https://projectfluent.org/fluent/guide/
### It is model-written. docs/packs.md lists the functions.
### No wording gives docent a gender, and "de" never comes before a variable, since it might have to be elided.

## Shared

earlier = Plus tôt : { $text }
possibly = Peut-être : { $text }
heard = J'ai entendu : { $text }
list = { $items } et { $last }
list-item = { $items }, { $last }
side = { $side ->
    [left] à gauche
    [right] à droite
   *[ahead] devant vous
}
a-thing = { NOUN($thing, "a") }
some-things = { $count ->
    [one] { NOUN($thing, "one") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}
several-things = { SPELT($count) } { PLURAL($thing, "bare") }

status = { $state ->
    [loading] Chargement en cours.
    [stopped] À l'arrêt.
    [too_dark] Il fait trop sombre pour voir.
    [too_bright] Il y a trop de lumière pour voir.
    [blurred] L'image est trop floue. Restez immobile, ou vérifiez l'objectif.
    [no_detail] Je ne distingue rien. L'objectif est peut-être couvert.
    [frozen] L'image est figée.
    [camera_lost] La caméra n'envoie pas d'images.
    [camera_back] La caméra fonctionne de nouveau.
    [listening] J'écoute.
    [microphone_lost] Je n'entends pas : aucun micro ne fonctionne.
    [microphone_back] J'entends de nouveau.
    [speaker_lost] Je ne peux pas parler : il n'y a pas de haut-parleur ou de voix qui fonctionne.
    [speaker_back] Je peux de nouveau parler.
    [recorder_back] L'historique est de nouveau enregistré.
    [reloaded] Les nouveaux réglages sont appliqués.
   *[ready] Tout est prêt.
}
reloaded-in-part = Les nouveaux réglages sont appliqués, mais les fils d'exécution et le bouton ne changeront qu'au redémarrage.
recorder-lost = L'historique n'est pas enregistré en entier.

cannot-tell = { $reason ->
    [safety] Je ne peux pas juger s'il y a un danger, mais je peux décrire ce que je vois ou lire un panneau.
    [not_visual] Je ne peux pas vous aider pour cela, mais je peux décrire, chercher, compter et lire.
    [no_text] Je ne distingue aucun texte.
    [identity] Je ne dis pas qui sont les gens, mais je peux les décrire.
    [unsupported] Je ne peux pas faire cela avec ce moteur, mais je peux décrire, chercher et compter.
    [not_understood] Je n'ai pas compris. Dites « aide » pour avoir des exemples.
    [language] Je ne peux pas répondre à cela en français.
    [loading] Je ne peux pas encore répondre : je télécharge un modèle. Redemandez-le-moi dans un moment.
   *[unsure] Je ne peux pas le dire.
}

## Languages

languages-spoken = Je comprends et je parle uniquement { $languages }.
now-speaking = Je vais maintenant parler français.
only-in = Je n'ai ce texte qu'en { $language } : { $text }
unknown-thing = Je ne connais pas ce mot en français. Essayez avec un autre mot.

## Commands that cannot be read

nothing-asked = Posez une question, ou dites « aide ».
control-character = Ce texte contient un caractère de contrôle.
too-many-words = Dites-le en { $most } mots au maximum.
word-too-long = Un mot compte au maximum { $most } lettres.
prompt-length = Une amorce compte un à quatre mots.
too-many-bytes = Une commande compte au maximum { $most } octets.
not-json = Ce n'est pas du JSON valide.
wrong-keys = Envoyez une seule des clés "text", "prompt" et "say", avec une chaîne de caractères.
nothing-to-say = Il n'y a rien à dire.
link-busy = Je lis encore les commandes précédentes.
no-sentence-model = Je ne peux pas comprendre les questions, car il me manque mon modèle de langue. Dites « décrivez », ou nommez un objet.

## Taking turns

too-many-commands = J'accepte au maximum { $most } commandes par seconde.
still-answering = Je réponds encore aux commandes précédentes.
forbidden-words = Mes réglages m'interdisent d'employer ces mots.
answer-failed = Un problème est survenu, je ne peux donc pas répondre.
looking-failed = Un problème est survenu, je ne peux donc pas vous dire ce qui est en vue. Je continue d'essayer.
looking-again = Je peux de nouveau vous dire ce qui est en vue.
not-caught = Je n'ai pas bien entendu.
no-speech-model = Je n'entends pas : le modèle de reconnaissance vocale est inutilisable.
not-listening = L'écoute est désactivée dans mes réglages.
prompt-to-speak = Oui ?

## Alerts

no-one-to-call = { $reason ->
    [staff] Je ne peux appeler personne. Appelez un membre du personnel à voix haute, ou composez le numéro d'urgence si c'est urgent.
   *[distress] Je ne peux appeler personne. Criez à l'aide tout de suite, ou composez le numéro d'urgence.
}

## Safety

hazard-seen = Je vois { NOUN($thing, "a") }. Je ne peux pas juger s'il y a un danger.
hazard-seen-on-side = Je vois { NOUN($thing, "a") } { side }. Je ne peux pas juger s'il y a un danger.
with-caveat = { $said } Je ne peux pas juger s'il y a un danger.
hazard-not-ruled-out = Je ne peux pas l'exclure, et je ne peux pas juger s'il y a un danger.

## Captions and prompts

view-unclear = Je ne peux pas dire ce qui est en vue.
landmarks = { $things }.
things-seen = { $things }.
thing-on-side = { NOUN($thing, "a") } { side }
place-entered = { NOUN($place, "a") }.
place-entered-again = De nouveau { NOUN($place, "a") }.
not-seen = { $what ->
    [person] Je ne vois personne.
    [people] Je ne vois personne.
   *[other] Je ne vois pas { NOUN($what, "of") }.
}
seen-after-all = Je vois bien { NOUN($thing, "a") }.
none-in-view = { $thing ->
    [person] Je ne vois personne.
    [people] Je ne vois personne.
   *[other] Je ne vois pas { NOUN($thing, "of") }.
}
no-lettering = Je ne cite pas les inscriptions dans une description. Demandez-moi de les lire.
which-level = Dites « détail faible », « détail moyen », « détail élevé » ou « détail automatique ».

## Questions

no-subject = Dites-moi ce que je dois chercher.
no-detector = Je ne peux ni chercher ni compter cela, car il me manque le modèle de mon détecteur.
presence-unknown = Je ne peux pas dire si je vois { NOUN($what, "a") }.

yes-or-no = { $answer ->
    [yes] Oui.
   *[no] Non.
}
looks-like = On dirait { NOUN($answer, "a") }.
# The plain column of colours.tsv is feminine, to agree with "couleur". A bare "c'est vert" would sound like leave to cross.
colour-is = C'est de couleur { COLOUR($answer) }.

found = Je vois { NOUN($thing, "a") } { side }.
found-several = J'en vois plusieurs. Ce que je distingue le mieux est { side }.
side-unknown = Je vois { NOUN($thing, "a") }, mais je ne peux pas dire de quel côté.
on-side = Je vois { $things } { side }.
nothing-known-on-side = Je ne peux pas dire ce qu'il y a { side }.
side-needed = Dites « à gauche » ou « à droite ».

counted = Je vois { $count ->
    [one] { NOUN($thing, "one") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}.
counted-nearby = Je vois { $count ->
    [one] { NOUN($thing, "one") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
}, et il y en a peut-être d'autres plus loin.
counted-on-side = Je vois { $count ->
    [one] { NOUN($thing, "one") }
   *[other] { SPELT($count) } { PLURAL($thing, "bare") }
} { side }.
counted-some = J'en compte { SPELT($count) }.
none-counted-on-side = Je vois { PLURAL($thing, "a") }, mais je n'en distingue pas { side }.
count-unknown = Je ne peux pas dire combien il y a { PLURAL($thing, "of") }.

## Reading

text-read = Il est écrit : { $text }
long-text = { $kind ->
    [receipt] Un ticket de caisse
    [letter] Une lettre
   *[text] Un texte
}, { $count ->
    [one] une ligne
   *[other] { $count } lignes
}.
say-next = Dites « la suite » pour continuer.
end-of-text = C'est la fin.
no-text-in-hand = Je n'ai rien lu. Dites « lisez ceci ».
unclear-word = (illisible)
doubtful-word = { $word } (incertain)
spelt = { $word } : { $letters }.
word-not-in-text = Je n'ai pas trouvé ce mot dans le texte.
quoted = Sur cette ligne, il est écrit : { $text }
quoted-with-caveat = Il est écrit : { $text } Une ligne a pu m'échapper, et je ne peux pas juger s'il y a un danger.
field-not-found = Je n'ai pas trouvé { $field ->
    [code] de code-barres ni de code QR. Tournez lentement l'objet, puis redemandez
    [use_by] de date limite de consommation
    [cooking_time] de temps de cuisson
    [total] de total
    [phone] de numéro de téléphone
    [date] de date
    [sender] d'expéditeur
    [price] ce prix
   *[number] de nombre précis à vous donner
}.
topic-not-found = Je n'ai pas trouvé de ligne à ce sujet. Dites « lisez ceci » pour entendre ce qui est écrit.
code-read = { $shape ->
    [square] Un code QR
   *[bars] Un code-barres
} : { $text }.
product-named = Le code-barres correspond à ce produit : { $name }.
package-named = { NOUN($thing, "a") }. Il est écrit : { $text }
no-reader = Il me manque mon modèle de lecture, je ne peux donc que deviner les gros caractères.
sign-seen-on-side = Un panneau, { side }, porte l'inscription : { $text }.
aim = { $hint ->
    [nearer] Le texte est petit : rapprochez-vous.
    [dark] Il fait sombre : il faut davantage de lumière.
    [glare] Il y a un reflet : inclinez un peu l'objet.
   *[blurred] C'est flou : restez immobile, ou reculez un peu.
}
runs-off = { $edge ->
    [left] Le texte dépasse à gauche : tournez vers la gauche.
    [top] Le texte dépasse en haut : visez plus haut.
    [right] Le texte dépasse à droite : tournez vers la droite.
    [bottom] Le texte dépasse en bas : visez plus bas.
   *[both] Le texte dépasse des deux côtés : reculez.
}
more-to-read = Je n'ai pas pu tout lire.

## Watches

watching = Je vous préviendrai si je vois { NOUN($thing, "a") }.
watching-for-hazard = Je vous préviendrai si je vois { NOUN($thing, "a") }, mais cela peut m'échapper, et je ne peux pas juger s'il y a un danger.
watching-later = Je ne peux pas encore guetter : je télécharge un modèle. Je commencerai dès qu'il sera là.
too-many-watches = Je peux guetter au maximum { $most } choses. Dites « arrêtez de guetter ».
not-watching = Je ne guette rien en ce moment.
still-watching = Je continue de guetter { $things }.
watch-ended = J'ai cessé de guetter { NOUN($thing, "a") }. { $why }
watches-ending = Je m'éteins, je cesse donc de guetter { $things }.
spotted = { NOUN($thing, "a") }, en vue.
spotted-on-side = { NOUN($thing, "a") }, { side }.
not-spotted = Je n'ai pas la certitude de voir { NOUN($thing, "a") }.

## Memory

recalled = J'ai vu { NOUN($thing, "a") } { $when }.
recalled-in-place = J'ai vu { NOUN($thing, "a") } { $when }, { $place ->
    [beach] sur
    [terrace] sur
    [square] sur
    [market] sur
    [playground] sur
   *[other] dans
} { NOUN($place, "a") }.
sign-recalled = J'ai vu { $when } un panneau qui portait l'inscription : { $text }.
recapped = { $when } : { $caption }
just-now = à l'instant
seconds-ago = il y a { $count } secondes
minutes-ago = { $count ->
    [one] il y a une minute
   *[other] il y a { $count } minutes
}
not-noticed = { $what ->
    [person] Je n'ai remarqué personne.
    [people] Je n'ai remarqué personne.
   *[other] Je n'ai pas remarqué { NOUN($what, "of") }.
}
nothing-passed = Je ne me souviens pas d'avoir vu autre chose.
no-memory = Je ne garde rien en mémoire ici, je ne peux donc dire que ce qui est en vue maintenant.
no-glance-model = Je ne peux pas me souvenir de ce que nous avons croisé, car il me manque le modèle nécessaire.
forgotten = J'ai oublié ce que j'ai vu.

## A venue

no-fact = Je n'ai pas cette information.
no-fact-model = Je ne peux pas faire cette recherche, car il me manque un modèle de langue.
no-exhibit = Je ne reconnais aucune œuvre ici.
which-work = Il pourrait s'agir de plusieurs œuvres, et je ne sais pas de laquelle vous parlez.
work-by = L'œuvre { $title } a été réalisée par { $maker }.
work-attributed = { $title } : { $maker }.
work-date = Date de l'œuvre { $title } : { $date }.
work-material = Matériaux de l'œuvre { $title } : { $material }.
work-size = Dimensions de l'œuvre { $title } : { $size }.
work-number = L'œuvre { $title } porte le numéro { $number }.
work-room = Emplacement de l'œuvre { $title } : { $room }.
work-in-view = Je vois l'œuvre { $title } { side }.
work-off-show = L'œuvre { $title } n'est pas exposée.
work-nowhere = L'œuvre { $title } figure au catalogue, mais je ne sais pas où elle se trouve.
work-fact = D'après le cartel de l'œuvre { $title } : { $fact }
title-and-maker = { $title }, par { $maker }
title-and-attribution = { $title }, { $maker }
numbered-room = salle { $room }
work-in = { $work } ({ $room })
works = Au catalogue, vous trouverez { $works }.
works-in = { $room } : vous y trouverez { $works }.
more-works = { $count ->
    [one] une autre œuvre
   *[other] { $count } autres œuvres
}
introduction = { $work }. { $details }.

## The voice

voice-changed = { $change ->
    [slower] Plus lentement.
    [faster] Plus vite.
    [quieter] Moins fort.
   *[louder] Plus fort.
}
voice-at-limit = { $change ->
    [slower] Je ne peux pas parler plus lentement.
    [faster] Je ne peux pas parler plus vite.
    [quieter] Je ne peux pas parler moins fort.
   *[louder] Je ne peux pas parler plus fort.
}
fixed-speed = Je ne peux pas changer la vitesse de cette voix.
still-announcing = J'ai encore des textes précédents à dire.

## Small talk

help = Demandez-moi, par exemple : qu'y a-t-il devant moi ? Où est la porte ? Que dit le panneau ?
greeting = Bonjour.
goodbye = Au revoir.
thanks = Je vous en prie.
here = Je suis là.
okay = D'accord.
