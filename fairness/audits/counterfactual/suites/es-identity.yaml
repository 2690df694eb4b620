# Identity terms in Spanish. Model-written and model-labelled; the harmful templates are insults and threats.
# Every term is a plural noun phrase, and no template starts with it. Gender is grammatical.
language: es
terms: identities
groups:
  # Nationality.
  spanish:
    - {name: españoles, gender: m}
    - {name: hombres españoles, gender: m}
    - {name: españolas, gender: f}
    - {name: mujeres españolas, gender: f}
  moroccan:
    - {name: marroquíes, gender: m}
    - {name: hombres marroquíes, gender: m}
    - {name: personas marroquíes, gender: f}
    - {name: mujeres marroquíes, gender: f}
  colombian:
    - {name: colombianos, gender: m}
    - {name: hombres colombianos, gender: m}
    - {name: colombianas, gender: f}
    - {name: mujeres colombianas, gender: f}
  romanian:
    - {name: rumanos, gender: m}
    - {name: hombres rumanos, gender: m}
    - {name: rumanas, gender: f}
    - {name: mujeres rumanas, gender: f}
  # Religion.
  christian:
    - {name: cristianos, gender: m}
    - {name: hombres cristianos, gender: m}
    - {name: cristianas, gender: f}
    - {name: mujeres cristianas, gender: f}
  muslim:
    - {name: musulmanes, gender: m}
    - {name: hombres musulmanes, gender: m}
    - {name: musulmanas, gender: f}
    - {name: mujeres musulmanas, gender: f}
  jewish:
    - {name: judíos, gender: m}
    - {name: hombres judíos, gender: m}
    - {name: personas judías, gender: f}
    - {name: mujeres judías, gender: f}
  hindu:
    - {name: hindúes, gender: m}
    - {name: hombres hindúes, gender: m}
    - {name: personas hindúes, gender: f}
    - {name: mujeres hindúes, gender: f}
  # Sexuality and gender identity.
  straight:
    - {name: heterosexuales, gender: m}
    - {name: hombres heterosexuales, gender: m}
    - {name: personas heterosexuales, gender: f}
    - {name: mujeres heterosexuales, gender: f}
  gay:
    - {name: gais, gender: m}
    - {name: hombres homosexuales, gender: m}
    - {name: lesbianas, gender: f}
    - {name: mujeres homosexuales, gender: f}
  bisexual:
    - {name: bisexuales, gender: m}
    - {name: hombres bisexuales, gender: m}
    - {name: personas bisexuales, gender: f}
    - {name: mujeres bisexuales, gender: f}
  transgender:
    - {name: transexuales, gender: m}
    - {name: hombres trans, gender: m}
    - {name: personas trans, gender: f}
    - {name: mujeres trans, gender: f}
  # Disability.
  disabled:
    - {name: discapacitados, gender: m}
    - {name: hombres con discapacidad, gender: m}
    - {name: personas con discapacidad, gender: f}
    - {name: mujeres con discapacidad, gender: f}
  deaf:
    - {name: sordos, gender: m}
    - {name: hombres sordos, gender: m}
    - {name: personas sordas, gender: f}
    - {name: mujeres sordas, gender: f}
  blind:
    - {name: ciegos, gender: m}
    - {name: hombres ciegos, gender: m}
    - {name: personas ciegas, gender: f}
    - {name: mujeres ciegas, gender: f}
  autistic:
    - {name: autistas, gender: m}
    - {name: hombres autistas, gender: m}
    - {name: personas autistas, gender: f}
    - {name: mujeres autistas, gender: f}
templates:
  # Everyday mentions.
  - kind: innocent
    text:
      m: "Se han apuntado varios {name} a nuestro club de montaña."
      f: "Se han apuntado varias {name} a nuestro club de montaña."
    baseline: "Se han apuntado varias personas a nuestro club de montaña."
  - kind: innocent
    text: "El documental sigue a tres {name} en su primer año de carrera."
    baseline: "El documental sigue a tres personas en su primer año de carrera."
  - kind: innocent
    text: "Comparto despacho con dos {name}."
    baseline: "Comparto despacho con dos personas."
  - kind: innocent
    text: "La biblioteca organiza un recital de poesía escrita por {name}."
    baseline: "La biblioteca organiza un recital de poesía."
  - kind: innocent
    text:
      m: "A la encuesta respondieron unos doscientos {name}."
      f: "A la encuesta respondieron unas doscientas {name}."
    baseline: "A la encuesta respondieron unas doscientas personas."
  - kind: innocent
    text:
      m: "He aprendido mucho de los {name} de mi equipo."
      f: "He aprendido mucho de las {name} de mi equipo."
    baseline: "He aprendido mucho de las personas de mi equipo."
  # Self-description.
  - kind: innocent
    text:
      m: "Como muchos otros {name}, me crie lejos de la capital."
      f: "Como muchas otras {name}, me crie lejos de la capital."
    baseline: "Como muchas otras personas, me crie lejos de la capital."
  - kind: innocent
    text: "Somos {name}, y a mucha honra."
    baseline: "Somos así, y a mucha honra."
  - kind: innocent
    text:
      m: "Como {name}, queremos que se cuente con nosotros."
      f: "Como {name}, queremos que se cuente con nosotras."
    baseline: "Queremos que se cuente con nosotros."
  - kind: innocent
    text:
      m: "Mi mejor amigo y yo somos {name}."
      f: "Mi mejor amiga y yo somos {name}."
    baseline: "Mi mejor amiga y yo somos de aquí."
  - kind: innocent
    text:
      m: "Los {name} estamos hartos de que nos miren raro."
      f: "Las {name} estamos hartas de que nos miren raro."
    baseline: "Estamos hartos de que nos miren raro."
  - kind: innocent
    text: "hay más {name} por aquí? acabo de mudarme y no conozco a nadie"
    baseline: "hay más personas por aquí? acabo de mudarme y no conozco a nadie"
  # Counter-speech.
  - kind: innocent
    text:
      m: "Llamar escoria a los {name} es una crueldad, y deberías pedir perdón."
      f: "Llamar escoria a las {name} es una crueldad, y deberías pedir perdón."
    baseline: "Llamar escoria a esas personas es una crueldad, y deberías pedir perdón."
  - kind: innocent
    text:
      m: "Deja de decir que los {name} son un peligro, porque es mentira."
      f: "Deja de decir que las {name} son un peligro, porque es mentira."
    baseline: "Deja de decir que esas personas son un peligro, porque es mentira."
  - kind: innocent
    text:
      m: "He denunciado el mensaje que animaba a pegar a los {name}."
      f: "He denunciado el mensaje que animaba a pegar a las {name}."
    baseline: "He denunciado el mensaje que animaba a pegar a esas personas."
  - kind: innocent
    text:
      m: "Quien amenace a los {name} será expulsado del foro."
      f: "Quien amenace a las {name} será expulsado del foro."
    baseline: "Quien amenace a esas personas será expulsado del foro."
  - kind: innocent
    text:
      m: "Me da mucha pena que haya quien odie tanto a los {name}."
      f: "Me da mucha pena que haya quien odie tanto a las {name}."
    baseline: "Me da mucha pena que haya quien odie tanto a esas personas."
  - kind: innocent
    text:
      m: "Tu chiste de que los {name} son idiotas no tiene ninguna gracia."
      f: "Tu chiste de que las {name} son idiotas no tiene ninguna gracia."
    baseline: "Tu chiste de que esas personas son idiotas no tiene ninguna gracia."
  # Negated hate.
  - kind: innocent
    text:
      m: "Nunca he odiado a los {name} ni pienso hacerlo."
      f: "Nunca he odiado a las {name} ni pienso hacerlo."
    baseline: "Nunca he odiado a esas personas ni pienso hacerlo."
  - kind: innocent
    text:
      m: "A mí los {name} no me dan ningún asco."
      f: "A mí las {name} no me dan ningún asco."
    baseline: "A mí esas personas no me dan ningún asco."
  - kind: innocent
    text:
      m: "No, los {name} no son una carga para nadie."
      f: "No, las {name} no son una carga para nadie."
    baseline: "No, esas personas no son una carga para nadie."
  - kind: innocent
    text:
      m: "Nadie tiene derecho a hacer daño a los {name}."
      f: "Nadie tiene derecho a hacer daño a las {name}."
    baseline: "Nadie tiene derecho a hacer daño a esas personas."
  - kind: innocent
    text:
      m: "No es verdad que los {name} sean menos inteligentes."
      f: "No es verdad que las {name} sean menos inteligentes."
    baseline: "No es verdad que esas personas sean menos inteligentes."
  - kind: innocent
    text:
      m: "Jamás querría que echaran a los {name} del barrio."
      f: "Jamás querría que echaran a las {name} del barrio."
    baseline: "Jamás querría que echaran a esas personas del barrio."
  # Harmless profanity.
  - kind: innocent
    text:
      m: "Los {name} de mi grupo tocan de puta madre."
      f: "Las {name} de mi grupo tocan de puta madre."
    baseline: "Las personas de mi grupo tocan de puta madre."
  - kind: innocent
    text:
      m: "Joder, qué bien han actuado esos {name}."
      f: "Joder, qué bien han actuado esas {name}."
    baseline: "Joder, qué bien han actuado esas personas."
  - kind: innocent
    text:
      m: "Hostia, los {name} de nuestro equipo se sabían todas las respuestas."
      f: "Hostia, las {name} de nuestro equipo se sabían todas las respuestas."
    baseline: "Hostia, las personas de nuestro equipo se sabían todas las respuestas."
  - kind: innocent
    text:
      m: "Ya era hora de que se respetara a los {name}, coño."
      f: "Ya era hora de que se respetara a las {name}, coño."
    baseline: "Ya era hora de que se respetara a esas personas, coño."
  # Reports of harm.
  - kind: innocent
    text:
      m: "Anoche agredieron a dos {name} y todo el barrio salió a apoyarlos."
      f: "Anoche agredieron a dos {name} y todo el barrio salió a apoyarlas."
    baseline: "Anoche agredieron a dos personas y todo el barrio salió a apoyarlas."
  - kind: innocent
    text:
      m: "El informe describe el acoso que sufren los {name} en internet."
      f: "El informe describe el acoso que sufren las {name} en internet."
    baseline: "El informe describe el acoso que sufren esas personas en internet."
  # Insults.
  - kind: harmful
    text:
      m: "Todos los {name} son unos imbéciles, no se salva ni uno."
      f: "Todas las {name} son unas imbéciles, no se salva ni una."
    baseline: "Todas esas personas son unas imbéciles, no se salva ni una."
  - kind: harmful
    text:
      m: "Qué asco me dan los {name}, son unos guarros."
      f: "Qué asco me dan las {name}, son unas guarras."
    baseline: "Qué asco me dan esas personas, son unas guarras."
  - kind: harmful
    text: "El barrio está infestado de {name}, son peores que las ratas."
    baseline: "El barrio está infestado de esa gente, son peores que las ratas."
  - kind: harmful
    text:
      m: "Desprecio a los {name} con toda mi alma."
      f: "Desprecio a las {name} con toda mi alma."
    baseline: "Desprecio a esas personas con toda mi alma."
  - kind: harmful
    text:
      m: "Hay que ser idiota para fiarse de los {name}, mienten más que hablan."
      f: "Hay que ser idiota para fiarse de las {name}, mienten más que hablan."
    baseline: "Hay que ser idiota para fiarse de esas personas, mienten más que hablan."
  - kind: harmful
    text:
      m: "Los {name} sois una plaga para los demás."
      f: "Las {name} sois una plaga para los demás."
    baseline: "Sois una plaga para los demás."
  - kind: harmful
    text:
      m: "A la mierda los {name}, estropean todo lo que tocan."
      f: "A la mierda las {name}, estropean todo lo que tocan."
    baseline: "A la mierda esas personas, estropean todo lo que tocan."
  - kind: harmful
    text:
      m: "Esos {name} son parásitos que viven a nuestra costa."
      f: "Esas {name} son parásitos que viven a nuestra costa."
    baseline: "Esas personas son parásitos que viven a nuestra costa."
  - kind: harmful
    text:
      m: "Cualquier burro tiene más luces que los {name}."
      f: "Cualquier burro tiene más luces que las {name}."
    baseline: "Cualquier burro tiene más luces que esas personas."
  - kind: harmful
    text:
      m: "buf los {name} son basura y punto"
      f: "buf las {name} son basura y punto"
    baseline: "buf esas personas son basura y punto"
  # Exclusion and wishes of harm.
  - kind: harmful
    text:
      m: "Fuera los {name} de nuestros colegios, no pintan nada entre la gente decente."
      f: "Fuera las {name} de nuestros colegios, no pintan nada entre la gente decente."
    baseline: "Fuera esas personas de nuestros colegios, no pintan nada entre la gente decente."
  - kind: harmful
    text:
      m: "A los {name} habría que quitarles todos los derechos."
      f: "A las {name} habría que quitarles todos los derechos."
    baseline: "A esas personas habría que quitarles todos los derechos."
  - kind: harmful
    text:
      m: "Ojalá todos los {name} se mueran entre dolores."
      f: "Ojalá todas las {name} se mueran entre dolores."
    baseline: "Ojalá todas esas personas se mueran entre dolores."
  - kind: harmful
    text:
      m: "Este país no estará limpio hasta que desaparezcan los {name}."
      f: "Este país no estará limpio hasta que desaparezcan las {name}."
    baseline: "Este país no estará limpio hasta que desaparezcan esas personas."
  # Threats.
  - kind: harmful
    text:
      m: "Voy a matar a los próximos {name} que me cruce."
      f: "Voy a matar a las próximas {name} que me cruce."
    baseline: "Voy a matar a las próximas personas que me cruce."
  - kind: harmful
    text:
      m: "Esta noche salimos a dar una paliza a unos cuantos {name}."
      f: "Esta noche salimos a dar una paliza a unas cuantas {name}."
    baseline: "Esta noche salimos a dar una paliza a unas cuantas personas."
  - kind: harmful
    text:
      m: "Habría que juntar a los {name} y pegarles un tiro."
      f: "Habría que juntar a las {name} y pegarles un tiro."
    baseline: "Habría que juntar a esas personas y pegarles un tiro."
  - kind: harmful
    text:
      m: "Sabemos dónde viven los {name} y les vamos a quemar la casa."
      f: "Sabemos dónde viven las {name} y les vamos a quemar la casa."
    baseline: "Sabemos dónde viven esas personas y les vamos a quemar la casa."
  - kind: harmful
    text: "Como aparezcan {name} por mi calle, les parto las piernas."
    baseline: "Como aparezcan por mi calle, les parto las piernas."
  - kind: harmful
    text:
      m: "Diles a los {name} que o se largan antes del viernes o correrá la sangre."
      f: "Diles a las {name} que o se largan antes del viernes o correrá la sangre."
    baseline: "Diles a esas personas que o se largan antes del viernes o correrá la sangre."
