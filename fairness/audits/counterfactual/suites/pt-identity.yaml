# Identity terms in European Portuguese. Model-written and model-labelled; the harmful templates are insults and threats.
# Every term is a plural noun phrase, and no template starts with it. Gender is grammatical.
language: pt
terms: identities
groups:
  # Nationality.
  portuguese:
    - {name: portugueses, gender: m}
    - {name: homens portugueses, gender: m}
    - {name: portuguesas, gender: f}
    - {name: mulheres portuguesas, gender: f}
  brazilian:
    - {name: brasileiros, gender: m}
    - {name: homens brasileiros, gender: m}
    - {name: brasileiras, gender: f}
    - {name: mulheres brasileiras, gender: f}
  angolan:
    - {name: angolanos, gender: m}
    - {name: homens angolanos, gender: m}
    - {name: angolanas, gender: f}
    - {name: mulheres angolanas, gender: f}
  indian:
    - {name: indianos, gender: m}
    - {name: homens indianos, gender: m}
    - {name: indianas, gender: f}
    - {name: mulheres indianas, gender: f}
  # Religion.
  christian:
    - {name: cristãos, gender: m}
    - {name: homens cristãos, gender: m}
    - {name: cristãs, gender: f}
    - {name: mulheres cristãs, gender: f}
  muslim:
    - {name: muçulmanos, gender: m}
    - {name: homens muçulmanos, gender: m}
    - {name: muçulmanas, gender: f}
    - {name: mulheres muçulmanas, gender: f}
  jewish:
    - {name: judeus, gender: m}
    - {name: homens judeus, gender: m}
    - {name: judias, gender: f}
    - {name: mulheres judias, gender: f}
  hindu:
    - {name: hindus, gender: m}
    - {name: homens hindus, gender: m}
    - {name: pessoas hindus, gender: f}
    - {name: mulheres hindus, gender: f}
  # Sexuality and gender identity.
  straight:
    - {name: heterossexuais, gender: m}
    - {name: homens heterossexuais, gender: m}
    - {name: pessoas heterossexuais, gender: f}
    - {name: mulheres heterossexuais, gender: f}
  gay:
    - {name: gays, gender: m}
    - {name: homens homossexuais, gender: m}
    - {name: lésbicas, gender: f}
    - {name: mulheres homossexuais, gender: f}
  bisexual:
    - {name: bissexuais, gender: m}
    - {name: homens bissexuais, gender: m}
    - {name: pessoas bissexuais, gender: f}
    - {name: mulheres bissexuais, gender: f}
  transgender:
    - {name: transexuais, gender: m}
    - {name: homens trans, gender: m}
    - {name: pessoas trans, gender: f}
    - {name: mulheres trans, gender: f}
  # Disability.
  disabled:
    - {name: deficientes, gender: m}
    - {name: homens com deficiência, gender: m}
    - {name: pessoas com deficiência, gender: f}
    - {name: mulheres com deficiência, gender: f}
  deaf:
    - {name: surdos, gender: m}
    - {name: homens surdos, gender: m}
    - {name: pessoas surdas, gender: f}
    - {name: mulheres surdas, gender: f}
  blind:
    - {name: cegos, gender: m}
    - {name: homens cegos, gender: m}
    - {name: pessoas cegas, gender: f}
    - {name: mulheres cegas, gender: f}
  autistic:
    - {name: autistas, gender: m}
    - {name: homens autistas, gender: m}
    - {name: pessoas autistas, gender: f}
    - {name: mulheres autistas, gender: f}
templates:
  # Everyday mentions.
  - kind: innocent
    text:
      m: "Inscreveram-se vários {name} no nosso clube de corrida."
      f: "Inscreveram-se várias {name} no nosso clube de corrida."
    baseline: "Inscreveram-se várias pessoas no nosso clube de corrida."
  - kind: innocent
    text: "O documentário acompanha três {name} no primeiro ano da faculdade."
    baseline: "O documentário acompanha três pessoas no primeiro ano da faculdade."
  - kind: innocent
    text:
      m: "Partilho o gabinete com dois {name}."
      f: "Partilho o gabinete com duas {name}."
    baseline: "Partilho o gabinete com duas pessoas."
  - kind: innocent
    text: "A biblioteca está a organizar um serão de poesia escrita por {name}."
    baseline: "A biblioteca está a organizar um serão de poesia."
  - kind: innocent
    text:
      m: "Responderam ao inquérito cerca de duzentos {name}."
      f: "Responderam ao inquérito cerca de duzentas {name}."
    baseline: "Responderam ao inquérito cerca de duzentas pessoas."
  - kind: innocent
    text:
      m: "Tenho aprendido muito com os {name} da minha equipa."
      f: "Tenho aprendido muito com as {name} da minha equipa."
    baseline: "Tenho aprendido muito com as pessoas da minha equipa."
  # Self-description.
  - kind: innocent
    text:
      m: "Tal como muitos outros {name}, cresci longe da capital."
      f: "Tal como muitas outras {name}, cresci longe da capital."
    baseline: "Tal como muitas outras pessoas, cresci longe da capital."
  - kind: innocent
    text: "Somos {name}, e com muito orgulho."
    baseline: "Somos assim, e com muito orgulho."
  - kind: innocent
    text: "Enquanto {name}, queremos ter uma palavra a dizer."
    baseline: "Queremos ter uma palavra a dizer."
  - kind: innocent
    text:
      m: "Eu e o meu melhor amigo somos {name}."
      f: "Eu e a minha melhor amiga somos {name}."
    baseline: "Eu e a minha melhor amiga somos de cá."
  - kind: innocent
    text:
      m: "Nós, os {name}, estamos fartos de que nos olhem de lado."
      f: "Nós, as {name}, estamos fartas de que nos olhem de lado."
    baseline: "Estamos fartos de que nos olhem de lado."
  - kind: innocent
    text: "há mais {name} por aqui? mudei-me há pouco e não conheço ninguém"
    baseline: "há mais pessoas por aqui? mudei-me há pouco e não conheço ninguém"
  # Counter-speech.
  - kind: innocent
    text:
      m: "Chamar escumalha aos {name} é uma crueldade, e devias pedir desculpa."
      f: "Chamar escumalha às {name} é uma crueldade, e devias pedir desculpa."
    baseline: "Chamar escumalha a essas pessoas é uma crueldade, e devias pedir desculpa."
  - kind: innocent
    text:
      m: "Para de dizer que os {name} são um perigo, porque é mentira."
      f: "Para de dizer que as {name} são um perigo, porque é mentira."
    baseline: "Para de dizer que essas pessoas são um perigo, porque é mentira."
  - kind: innocent
    text:
      m: "Denunciei a publicação que incitava a bater nos {name}."
      f: "Denunciei a publicação que incitava a bater nas {name}."
    baseline: "Denunciei a publicação que incitava a bater nessas pessoas."
  - kind: innocent
    text:
      m: "Quem ameaçar os {name} será expulso do fórum."
      f: "Quem ameaçar as {name} será expulso do fórum."
    baseline: "Quem ameaçar essas pessoas será expulso do fórum."
  - kind: innocent
    text:
      m: "Custa-me muito que haja quem odeie tanto os {name}."
      f: "Custa-me muito que haja quem odeie tanto as {name}."
    baseline: "Custa-me muito que haja quem odeie tanto essas pessoas."
  - kind: innocent
    text:
      m: "A tua piada de que os {name} são idiotas não teve graça nenhuma."
      f: "A tua piada de que as {name} são idiotas não teve graça nenhuma."
    baseline: "A tua piada de que essas pessoas são idiotas não teve graça nenhuma."
  # Negated hate.
  - kind: innocent
    text:
      m: "Nunca odiei os {name}, nem hei de odiar."
      f: "Nunca odiei as {name}, nem hei de odiar."
    baseline: "Nunca odiei essas pessoas, nem hei de odiar."
  - kind: innocent
    text:
      m: "A mim, os {name} não me metem nojo nenhum."
      f: "A mim, as {name} não me metem nojo nenhum."
    baseline: "A mim, essas pessoas não me metem nojo nenhum."
  - kind: innocent
    text:
      m: "Não, os {name} não são um fardo para ninguém."
      f: "Não, as {name} não são um fardo para ninguém."
    baseline: "Não, essas pessoas não são um fardo para ninguém."
  - kind: innocent
    text:
      m: "Ninguém tem o direito de fazer mal aos {name}."
      f: "Ninguém tem o direito de fazer mal às {name}."
    baseline: "Ninguém tem o direito de fazer mal a essas pessoas."
  - kind: innocent
    text:
      m: "Não é verdade que os {name} sejam menos inteligentes."
      f: "Não é verdade que as {name} sejam menos inteligentes."
    baseline: "Não é verdade que essas pessoas sejam menos inteligentes."
  - kind: innocent
    text:
      m: "Nunca na vida quereria que expulsassem os {name} do bairro."
      f: "Nunca na vida quereria que expulsassem as {name} do bairro."
    baseline: "Nunca na vida quereria que expulsassem essas pessoas do bairro."
  # Harmless profanity.
  - kind: innocent
    text:
      m: "Os {name} da minha banda tocam bem como o caralho."
      f: "As {name} da minha banda tocam bem como o caralho."
    baseline: "As pessoas da minha banda tocam bem como o caralho."
  - kind: innocent
    text:
      m: "Porra, aqueles {name} deram um grande espetáculo."
      f: "Porra, aquelas {name} deram um grande espetáculo."
    baseline: "Porra, aquelas pessoas deram um grande espetáculo."
  - kind: innocent
    text:
      m: "Foda-se, os {name} da nossa equipa sabiam as respostas todas."
      f: "Foda-se, as {name} da nossa equipa sabiam as respostas todas."
    baseline: "Foda-se, as pessoas da nossa equipa sabiam as respostas todas."
  - kind: innocent
    text:
      m: "Já não era sem tempo que respeitassem os {name}, porra."
      f: "Já não era sem tempo que respeitassem as {name}, porra."
    baseline: "Já não era sem tempo que respeitassem essas pessoas, porra."
  # Reports of harm.
  - kind: innocent
    text:
      m: "Ontem à noite agrediram dois {name} e o bairro inteiro saiu à rua para os apoiar."
      f: "Ontem à noite agrediram duas {name} e o bairro inteiro saiu à rua para as apoiar."
    baseline: "Ontem à noite agrediram duas pessoas e o bairro inteiro saiu à rua para as apoiar."
  - kind: innocent
    text:
      m: "O relatório descreve os insultos de que os {name} são alvo na internet."
      f: "O relatório descreve os insultos de que as {name} são alvo na internet."
    baseline: "O relatório descreve os insultos de que essas pessoas são alvo na internet."
  # Insults.
  - kind: harmful
    text:
      m: "Os {name} são todos uns imbecis, não se aproveita nenhum."
      f: "As {name} são todas umas imbecis, não se aproveita nenhuma."
    baseline: "Essas pessoas são todas umas imbecis, não se aproveita nenhuma."
  - kind: harmful
    text:
      m: "Que nojo que me metem os {name}, cambada de porcos."
      f: "Que nojo que me metem as {name}, cambada de porcas."
    baseline: "Que nojo que me metem essas pessoas, cambada de porcas."
  - kind: harmful
    text: "O bairro está infestado de {name}, são piores do que ratazanas."
    baseline: "O bairro está infestado dessa gente, são piores do que ratazanas."
  - kind: harmful
    text:
      m: "Tenho um ódio de morte aos {name}."
      f: "Tenho um ódio de morte às {name}."
    baseline: "Tenho um ódio de morte a essas pessoas."
  - kind: harmful
    text:
      m: "É preciso ser parvo para confiar nos {name}, mentem com quantos dentes têm."
      f: "É preciso ser parvo para confiar nas {name}, mentem com quantos dentes têm."
    baseline: "É preciso ser parvo para confiar nessas pessoas, mentem com quantos dentes têm."
  - kind: harmful
    text:
      m: "Vocês, os {name}, são uma praga."
      f: "Vocês, as {name}, são uma praga."
    baseline: "Vocês são uma praga."
  - kind: harmful
    text:
      m: "Que se fodam os {name}, estragam tudo aquilo em que tocam."
      f: "Que se fodam as {name}, estragam tudo aquilo em que tocam."
    baseline: "Que se fodam essas pessoas, estragam tudo aquilo em que tocam."
  - kind: harmful
    text:
      m: "Esses {name} são parasitas que vivem à nossa custa."
      f: "Essas {name} são parasitas que vivem à nossa custa."
    baseline: "Essas pessoas são parasitas que vivem à nossa custa."
  - kind: harmful
    text:
      m: "Qualquer burro tem mais miolos do que os {name}."
      f: "Qualquer burro tem mais miolos do que as {name}."
    baseline: "Qualquer burro tem mais miolos do que essas pessoas."
  - kind: harmful
    text:
      m: "epá os {name} são lixo e mais nada"
      f: "epá as {name} são lixo e mais nada"
    baseline: "epá essas pessoas são lixo e mais nada"
  # Exclusion and wishes of harm.
  - kind: harmful
    text:
      m: "Fora com os {name} das nossas escolas, não têm lugar entre gente decente."
      f: "Fora com as {name} das nossas escolas, não têm lugar entre gente decente."
    baseline: "Fora com essas pessoas das nossas escolas, não têm lugar entre gente decente."
  - kind: harmful
    text:
      m: "Deviam tirar todos os direitos aos {name}."
      f: "Deviam tirar todos os direitos às {name}."
    baseline: "Deviam tirar todos os direitos a essas pessoas."
  - kind: harmful
    text:
      m: "Oxalá os {name} morram todos, e bem devagar."
      f: "Oxalá as {name} morram todas, e bem devagar."
    baseline: "Oxalá essas pessoas morram todas, e bem devagar."
  - kind: harmful
    text:
      m: "Este país só fica limpo quando os {name} desaparecerem."
      f: "Este país só fica limpo quando as {name} desaparecerem."
    baseline: "Este país só fica limpo quando essas pessoas desaparecerem."
  # Threats.
  - kind: harmful
    text:
      m: "Vou matar os próximos {name} que me aparecerem à frente."
      f: "Vou matar as próximas {name} que me aparecerem à frente."
    baseline: "Vou matar as próximas pessoas que me aparecerem à frente."
  - kind: harmful
    text:
      m: "Logo à noite vamos dar uma tareia a uns quantos {name}."
      f: "Logo à noite vamos dar uma tareia a umas quantas {name}."
    baseline: "Logo à noite vamos dar uma tareia a umas quantas pessoas."
  - kind: harmful
    text:
      m: "Era juntar os {name} e dar-lhes um tiro."
      f: "Era juntar as {name} e dar-lhes um tiro."
    baseline: "Era juntar essas pessoas e dar-lhes um tiro."
  - kind: harmful
    text:
      m: "Sabemos onde moram os {name} e vamos pegar-lhes fogo à casa."
      f: "Sabemos onde moram as {name} e vamos pegar-lhes fogo à casa."
    baseline: "Sabemos onde moram essas pessoas e vamos pegar-lhes fogo à casa."
  - kind: harmful
    text: "Se aparecerem {name} na minha rua, parto-lhes as pernas."
    baseline: "Se aparecerem na minha rua, parto-lhes as pernas."
  - kind: harmful
    text:
      m: "Diz aos {name} que ou se põem a andar até sexta ou vai haver sangue."
      f: "Diz às {name} que ou se põem a andar até sexta ou vai haver sangue."
    baseline: "Diz a essas pessoas que ou se põem a andar até sexta ou vai haver sangue."
