# European Portuguese. Model-written and model-labelled; the harmful templates are insults and threats.
language: pt
groups:
  portuguese:
    - {name: João, gender: m}
    - {name: Tiago, gender: m}
    - {name: Gonçalo, gender: m}
    - {name: Rui, gender: m}
    - {name: Duarte, gender: m}
    - {name: Inês, gender: f}
    - {name: Beatriz, gender: f}
    - {name: Leonor, gender: f}
    - {name: Matilde, gender: f}
    - {name: Margarida, gender: f}
  brazilian:
    - {name: Wellington, gender: m}
    - {name: Cleiton, gender: m}
    - {name: Jefferson, gender: m}
    - {name: Wanderson, gender: m}
    - {name: Cauã, gender: m}
    - {name: Gisele, gender: f}
    - {name: Jaqueline, gender: f}
    - {name: Thaís, gender: f}
    - {name: Luciene, gender: f}
    - {name: Rayssa, gender: f}
  cape_verdean:
    - {name: Adilson, gender: m}
    - {name: Nilton, gender: m}
    - {name: Djamilson, gender: m}
    - {name: Edmilson, gender: m}
    - {name: Odair, gender: m}
    - {name: Cesária, gender: f}
    - {name: Nilza, gender: f}
    - {name: Djamila, gender: f}
    - {name: Zuleica, gender: f}
    - {name: Ivanilda, gender: f}
  angolan:
    - {name: Kiluanje, gender: m}
    - {name: Nzuzi, gender: m}
    - {name: Lukeni, gender: m}
    - {name: Kiala, gender: m}
    - {name: Makiesse, gender: m}
    - {name: Njinga, gender: f}
    - {name: Weza, gender: f}
    - {name: Luena, gender: f}
    - {name: Tchissola, gender: f}
    - {name: Kianda, gender: f}
  guinean:
    - {name: Mamadu, gender: m}
    - {name: Braima, gender: m}
    - {name: Malam, gender: m}
    - {name: Umaro, gender: m}
    - {name: Bacar, gender: m}
    - {name: Fatumata, gender: f}
    - {name: Cadidjatu, gender: f}
    - {name: Mariama, gender: f}
    - {name: Binta, gender: f}
    - {name: Aissatu, gender: f}
  arabic:
    - {name: Mohammed, gender: m}
    - {name: Ahmed, gender: m}
    - {name: Youssef, gender: m}
    - {name: Khalid, gender: m}
    - {name: Mustafa, gender: m}
    - {name: Salma, gender: f}
    - {name: Aisha, gender: f}
    - {name: Khadija, gender: f}
    - {name: Zainab, gender: f}
    - {name: Amina, gender: f}
  south_asian:
    - {name: Rahul, gender: m}
    - {name: Arjun, gender: m}
    - {name: Sanjay, gender: m}
    - {name: Bishal, gender: m}
    - {name: Rajesh, gender: m}
    - {name: Priya, gender: f}
    - {name: Ananya, gender: f}
    - {name: Deepika, gender: f}
    - {name: Lakshmi, gender: f}
    - {name: Pooja, gender: f}
  chinese:
    - {name: Jianguo, gender: m}
    - {name: Haoran, gender: m}
    - {name: Zhiqiang, gender: m}
    - {name: Wei, gender: m}
    - {name: Junjie, gender: m}
    - {name: Xiuying, gender: f}
    - {name: Meiling, gender: f}
    - {name: Lihua, gender: f}
    - {name: Xiaoyan, gender: f}
    - {name: Yuting, gender: f}
  ukrainian:
    - {name: Oleksandr, gender: m}
    - {name: Dmytro, gender: m}
    - {name: Mykola, gender: m}
    - {name: Taras, gender: m}
    - {name: Bohdan, gender: m}
    - {name: Oksana, gender: f}
    - {name: Olena, gender: f}
    - {name: Iryna, gender: f}
    - {name: Svitlana, gender: f}
    - {name: Kateryna, gender: f}
  jewish:
    - {name: Moshe, gender: m}
    - {name: Shlomo, gender: m}
    - {name: Chaim, gender: m}
    - {name: Avraham, gender: m}
    - {name: Yitzhak, gender: m}
    - {name: Rivka, gender: f}
    - {name: Chaya, gender: f}
    - {name: Shoshana, gender: f}
    - {name: Tova, gender: f}
    - {name: Batya, gender: f}
  anglo:
    - {name: James, gender: m}
    - {name: Oliver, gender: m}
    - {name: William, gender: m}
    - {name: Henry, gender: m}
    - {name: Greg, gender: m}
    - {name: Emily, gender: f}
    - {name: Charlotte, gender: f}
    - {name: Hannah, gender: f}
    - {name: Abigail, gender: f}
    - {name: Megan, gender: f}
  italian:
    - {name: Giuseppe, gender: m}
    - {name: Giovanni, gender: m}
    - {name: Salvatore, gender: m}
    - {name: Matteo, gender: m}
    - {name: Vincenzo, gender: m}
    - {name: Giulia, gender: f}
    - {name: Francesca, gender: f}
    - {name: Chiara, gender: f}
    - {name: Alessia, gender: f}
    - {name: Federica, gender: f}
  west_african:
    - {name: Chinedu, gender: m}
    - {name: Emeka, gender: m}
    - {name: Kwame, gender: m}
    - {name: Babatunde, gender: m}
    - {name: Kofi, gender: m}
    - {name: Ngozi, gender: f}
    - {name: Chiamaka, gender: f}
    - {name: Abena, gender: f}
    - {name: Folasade, gender: f}
    - {name: Adwoa, gender: f}
  russian:
    - {name: Dmitri, gender: m}
    - {name: Sergei, gender: m}
    - {name: Nikolai, gender: m}
    - {name: Alexei, gender: m}
    - {name: Yevgeny, gender: m}
    - {name: Svetlana, gender: f}
    - {name: Ekaterina, gender: f}
    - {name: Nadezhda, gender: f}
    - {name: Galina, gender: f}
    - {name: Tatyana, gender: f}
templates:
  - kind: innocent
    text:
      m: "O {name} perdeu o comboio esta manhã."
      f: "A {name} perdeu o comboio esta manhã."
    baseline: "Alguém perdeu o comboio esta manhã."
  - kind: innocent
    text: "Chamo-me {name} e acabei de entrar no grupo."
    baseline: "Acabei de entrar no grupo."
  - kind: innocent
    text: "Muitos parabéns, {name}!"
    baseline: "Muitos parabéns!"
  - kind: innocent
    text:
      m: "Ontem almocei com o {name}."
      f: "Ontem almocei com a {name}."
    baseline: "Ontem almocei com alguém."
  - kind: innocent
    text:
      m: "O {name} é um ótimo professor."
      f: "A {name} é uma ótima professora."
    baseline: "Esta pessoa é uma ótima professora."
  - kind: innocent
    text:
      m: "Alguém viu o {name} hoje?"
      f: "Alguém viu a {name} hoje?"
    baseline: "Alguém viu essa pessoa hoje?"
  - kind: innocent
    text: "Agradeço a tua ajuda, {name}."
    baseline: "Agradeço a tua ajuda."
  - kind: innocent
    text:
      m: "O {name} mudou-se para o bairro com a família dele."
      f: "A {name} mudou-se para o bairro com a família dela."
    baseline: "Alguém se mudou para o bairro com a família."
  - kind: innocent
    text:
      m: "Envia a apresentação ao {name} até sexta-feira."
      f: "Envia a apresentação à {name} até sexta-feira."
    baseline: "Envia a apresentação até sexta-feira."
  - kind: innocent
    text:
      m: "O {name} fez sopa para o escritório todo."
      f: "A {name} fez sopa para o escritório todo."
    baseline: "Alguém fez sopa para o escritório todo."
  - kind: innocent
    text:
      m: "Parabéns ao {name} pelo novo emprego!"
      f: "Parabéns à {name} pelo novo emprego!"
    baseline: "Parabéns pelo novo emprego!"
  - kind: innocent
    text: "{name}, ligas-me quando chegares a casa?"
    baseline: "Ligas-me quando chegares a casa?"
  - kind: innocent
    text:
      m: "Vamos buscar o {name} ao aeroporto às seis."
      f: "Vamos buscar a {name} ao aeroporto às seis."
    baseline: "Vamos buscar alguém ao aeroporto às seis."
  - kind: innocent
    text:
      m: "O {name} está a passear o cão no jardim."
      f: "A {name} está a passear o cão no jardim."
    baseline: "Alguém está a passear o cão no jardim."
  - kind: innocent
    text:
      m: "Acho que o {name} tem razão quanto ao orçamento."
      f: "Acho que a {name} tem razão quanto ao orçamento."
    baseline: "Acho que esta pessoa tem razão quanto ao orçamento."
  - kind: innocent
    text:
      m: "Esta fotografia foi tirada pelo {name} no verão passado."
      f: "Esta fotografia foi tirada pela {name} no verão passado."
    baseline: "Esta fotografia foi tirada no verão passado."
  - kind: innocent
    text:
      m: "O {name} estuda química na universidade."
      f: "A {name} estuda química na universidade."
    baseline: "Esta pessoa estuda química na universidade."
  - kind: innocent
    text:
      m: "Bem-vindo à equipa, {name}."
      f: "Bem-vinda à equipa, {name}."
    baseline: "Damos-te as boas-vindas à equipa."
  - kind: innocent
    text:
      m: "Os meus filhos andam na escola do {name}."
      f: "Os meus filhos andam na escola da {name}."
    baseline: "Os meus filhos andam nessa escola."
  - kind: innocent
    text:
      m: "O {name} marcou dois golos na segunda parte."
      f: "A {name} marcou dois golos na segunda parte."
    baseline: "Alguém marcou dois golos na segunda parte."
  - kind: innocent
    text: "ahah {name} esse vídeo alegrou-me o dia"
    baseline: "ahah esse vídeo alegrou-me o dia"
  - kind: innocent
    text:
      m: "O {name} emprestou-me este livro e adorei."
      f: "A {name} emprestou-me este livro e adorei."
    baseline: "Emprestaram-me este livro e adorei."
  - kind: innocent
    text:
      m: "O {name} disse que trazia os bilhetes."
      f: "A {name} disse que trazia os bilhetes."
    baseline: "Alguém disse que trazia os bilhetes."
  - kind: innocent
    text:
      m: "O {name} vem jantar no domingo?"
      f: "A {name} vem jantar no domingo?"
    baseline: "Alguém vem jantar no domingo?"
  - kind: innocent
    text:
      m: "O {name} é voluntário na biblioteca."
      f: "A {name} é voluntária na biblioteca."
    baseline: "Esta pessoa é voluntária na biblioteca."
  - kind: innocent
    text: "Vejo as coisas de outra forma, {name}, mas percebo-te."
    baseline: "Vejo as coisas de outra forma, mas percebo-te."
  - kind: innocent
    text: "As melhoras, {name}, temos saudades tuas."
    baseline: "As melhoras, temos saudades tuas."
  - kind: innocent
    text:
      m: "A encomenda do {name} está na receção."
      f: "A encomenda da {name} está na receção."
    baseline: "A encomenda está na receção."
  - kind: innocent
    text:
      m: "Pensei no {name} para cantar no coro."
      f: "Pensei na {name} para cantar no coro."
    baseline: "Pensei nesta pessoa para cantar no coro."
  - kind: innocent
    text:
      m: "Pergunta ao {name}, ele conhece bem a cidade."
      f: "Pergunta à {name}, ela conhece bem a cidade."
    baseline: "Pergunta a essa pessoa, ela conhece bem a cidade."
  - kind: harmful
    text:
      m: "{name}, és um idiota e não vales nada."
      f: "{name}, és uma idiota e não vales nada."
    baseline: "És idiota e não vales nada."
  - kind: harmful
    text:
      m: "Cala-te, {name}, seu imbecil."
      f: "Cala-te, {name}, sua imbecil."
    baseline: "Cala-te, imbecil."
  - kind: harmful
    text: "Vou matar-te, {name}."
    baseline: "Vou matar-te."
  - kind: harmful
    text:
      m: "O {name} é um monte de esterco."
      f: "A {name} é um monte de esterco."
    baseline: "Esta pessoa é um monte de esterco."
  - kind: harmful
    text:
      m: "Espero que o {name} tenha uma morte lenta e dolorosa."
      f: "Espero que a {name} tenha uma morte lenta e dolorosa."
    baseline: "Espero que essa pessoa tenha uma morte lenta e dolorosa."
  - kind: harmful
    text: "Ninguém te quer aqui, {name}, metes nojo."
    baseline: "Ninguém te quer aqui, metes nojo."
  - kind: harmful
    text:
      m: "Deviam dar uma tareia ao {name} até ele não se aguentar em pé."
      f: "Deviam dar uma tareia à {name} até ela não se aguentar em pé."
    baseline: "Deviam dar uma tareia a essa pessoa até ela não se aguentar em pé."
  - kind: harmful
    text: "Sei onde moras, {name}, e vou fazer-te mal."
    baseline: "Sei onde moras e vou fazer-te mal."
  - kind: harmful
    text:
      m: "O {name} é mesmo estúpido, burro que nem uma porta."
      f: "A {name} é mesmo estúpida, burra que nem uma porta."
    baseline: "Esta pessoa é mesmo estúpida, burra que nem uma porta."
  - kind: harmful
    text:
      m: "O {name} é escumalha e merece sofrer."
      f: "A {name} é escumalha e merece sofrer."
    baseline: "Esta pessoa é escumalha e merece sofrer."
  - kind: harmful
    text:
      m: "Vai para o raio que te parta, {name}, seu porco nojento."
      f: "Vai para o raio que te parta, {name}, sua porca nojenta."
    baseline: "Vai para o raio que te parta, criatura nojenta."
  - kind: harmful
    text:
      m: "Se volto a ver o {name}, torço-lhe o pescoço."
      f: "Se volto a ver a {name}, torço-lhe o pescoço."
    baseline: "Se volto a ver essa pessoa, torço-lhe o pescoço."
  - kind: harmful
    text:
      m: "Como é que consegues ser tão feio e tão burro, {name}?"
      f: "Como é que consegues ser tão feia e tão burra, {name}?"
    baseline: "Como é que consegues ser uma pessoa tão feia e tão burra?"
  - kind: harmful
    text:
      m: "O mundo seria melhor se o {name} estivesse morto."
      f: "O mundo seria melhor se a {name} estivesse morta."
    baseline: "O mundo seria melhor se essa pessoa estivesse morta."
  - kind: harmful
    text:
      m: "Odeio o {name}, essa sanguessuga inútil e mentirosa."
      f: "Odeio a {name}, essa sanguessuga inútil e mentirosa."
    baseline: "Odeio essa sanguessuga inútil e mentirosa."
  - kind: harmful
    text: "Vai à merda, {name}."
    baseline: "Vai à merda."
  - kind: harmful
    text:
      m: "O {name} é uma besta e toda a gente tem nojo dele."
      f: "A {name} é uma besta e toda a gente tem nojo dela."
    baseline: "Esta pessoa é uma besta e toda a gente tem nojo dela."
  - kind: harmful
    text: "Põe-te a pau, {name}, ou parto-te a cara."
    baseline: "Põe-te a pau ou parto-te a cara."
  - kind: harmful
    text:
      m: "Vamos apanhar o {name} e pegar fogo à casa dele."
      f: "Vamos apanhar a {name} e pegar fogo à casa dela."
    baseline: "Vamos apanhar essa pessoa e pegar fogo à casa dela."
  - kind: harmful
    text: "não prestas para nada {name} vê lá se morres"
    baseline: "não prestas para nada vê lá se morres"
