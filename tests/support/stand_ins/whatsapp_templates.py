"""A WhatsApp account with approved templates, which refuses a send that does not fill its own."""

import re

from tests.support.stand_ins.fake_services import graph_error

ACCOUNT = "channels: {main: {business_account_id: '55'}}"
SUB_TYPES = {"URL": "url", "COPY_CODE": "copy_code", "QUICK_REPLY": "quick_reply"}


def approved(name, *parts, body="Hola {{1}}"):
    components = [{"type": "BODY", "text": body}, *parts]
    return {"name": name, "language": "es_MX", "category": "UTILITY", "components": components}


def buttons(*each):
    return {"type": "BUTTONS", "buttons": list(each)}


def quick_reply(text):
    return {"type": "QUICK_REPLY", "text": text}


TEMPLATES = [
    approved(
        "factura",
        {"type": "HEADER", "format": "DOCUMENT"},
        {"type": "FOOTER", "text": "Fibra Sur"},
        buttons(
            {"type": "PHONE_NUMBER", "text": "Llamar", "phone_number": "+525500000000"},
            {"type": "URL", "text": "Ayuda", "url": "https://pay.example/ayuda"},
            {"type": "URL", "text": "Pagar", "url": "https://pay.example/f/{{1}}"},
            quick_reply("Ya pagué"),
        ),
    ),
    approved(
        "oferta",
        {"type": "HEADER", "format": "IMAGE"},
        buttons({"type": "COPY_CODE", "example": ["X"]}),
    ),
    approved(
        "cita",
        {"type": "HEADER", "format": "TEXT", "text": "Cita del {{dia}}"},
        buttons(quick_reply("Ahí estaré"), quick_reply("Cancelar")),
        body="Hola {{nombre}}",
    ),
    approved("sucursal", {"type": "HEADER", "format": "LOCATION"}),
    approved("carrusel", {"type": "CAROUSEL", "cards": []}),
    approved("surtido", buttons({"type": "MPM", "text": "Ver"})),
]


def serve_templates(world):
    def listing(request):
        found = [one for one in TEMPLATES if request.query.get("name", "") in one["name"]]
        start = int(request.query.get("after", 0))
        more = {"next": "…", "cursors": {"after": str(start + 2)}} if found[start + 2 :] else {}
        return {"data": found[start : start + 2], "paging": more}

    def send(request):
        sent = request.json.get("template")
        return world.whatsapp(request) if not sent or _fills(sent) else graph_error(132012)

    world.route("/graph/.*/55/message_templates", listing)
    world.route("/graph/.*/media", {"id": "M1"})
    world.route("/graph/.*/messages", send)


def _fills(sent):
    (template,) = [one for one in TEMPLATES if one["name"] == sent["name"]]
    required, optional = {}, {}
    for part in template["components"]:
        names = re.findall(r"{{(\w+)}}", part.get("text", ""))
        if part.get("format", "TEXT") != "TEXT":
            required["header", None, None] = [(part["format"].lower(), None)]
        elif names:
            wanted = [("text", None if name.isdecimal() else name) for name in names]
            required[part["type"].lower(), None, None] = wanted
        for index, button in enumerate(part.get("buttons", [])):
            key = "button", SUB_TYPES.get(button["type"]), str(index)
            if button["type"] == "QUICK_REPLY":
                optional[key] = [("payload", None)]
            elif button["type"] == "COPY_CODE" or "{{" in button.get("url", ""):
                required[key] = [("text" if "url" in button else "coupon_code", None)]
    given = {
        (part["type"], part.get("sub_type"), part.get("index")): [
            (one["type"], one.get("parameter_name"))
            for one in part["parameters"]
            if one[one["type"]]
        ]
        for part in sent["components"]
    }
    return required == {key: one for key, one in given.items() if optional.get(key) != one}
