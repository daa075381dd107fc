import pytest

from bot.llm.claims import says_done, says_standing

ACTIONS = ["Cancelar una cita", "agendar cita", "mándenme alimento", "ayúdame con mi cuenta"]


@pytest.mark.parametrize(
    "text",
    [
        "Listo, ya cancelé tu cita.",
        "Entendido, tu pedido quedó anulado.",
        "Tu cita ha sido agendada. ¿Algo más?",
        "¡Cita cancelada!",
        "Acabo de registrar tu queja",
        "Pronto, cancelei sua consulta.",
        "Your order has been cancelled.",
        "Dale, no te lo mandamos.",
        "Perfecto, lo dejo anotado para el viernes.",
        "No debes nada.",
        "Revisé y estás al corriente 😊",
        "No tienes adeudos pendientes",
    ],
)
def test_a_claim_is_found(text):
    assert says_done(text, ACTIONS) + says_standing(text)


@pytest.mark.parametrize(
    "text",
    [
        "Puedo cancelar tu cita o decirte si tienes adeudos.",
        "¿Quieres saber si estás al corriente?",
        "Cuando tu cita haya sido cancelada te avisamos.",
        "Aún no la cancelé: necesito que confirmes.",
        "No entendí tu mensaje.",
        "La clínica está abierta de lunes a viernes.",
        "No debes preocuparte.",
        "Con gusto te ayudo.",
        "Te cuento: abrimos a las nueve.",
    ],
)
def test_other_talk_is_no_claim(text):
    assert says_done(text, ACTIONS) + says_standing(text) == []
