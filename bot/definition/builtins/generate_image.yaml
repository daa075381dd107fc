tools:
  generate_image:
    function: images.generate
    effect: read
    title: {es: Crear una imagen, pt: Criar uma imagem, en: Make an image}
    description: Make an image from a description, and send it.
    parameters:
      prompt:
        required: true
        description: {es: Descripción, pt: Descrição, en: Description}
        ask: {es: "¿Qué imagen quieres?", pt: "Que imagem você quer?", en: "What image would you like?"}
      shape: {enum: [square, landscape, portrait]}
    reply: {file: "{{file}}"}
    direct: true
    on_error:
      refused:
        es: No puedo crear esa imagen. Prueba con otra descripción.
        pt: Não posso criar essa imagem. Tente outra descrição.
        en: I can't make that image. Try another description.
      too_many:
        es: Solo puedo crear {{most}} imágenes al día.
        pt: Só posso criar {{most}} imagens por dia.
        en: I can make only {{most}} images a day.
