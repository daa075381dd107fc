"""What an API's or an author's name for a field says that it holds."""

import re

from bot.text.normalize import strip_accents

_PHONE = frozenset(
    """phone phonenumber telephone tel telefono telefone fone celular cel cell cellphone movil
    mobile msisdn whatsapp waid""".split()
)
# Whose record it is, or which of theirs.
_RECORD = frozenset(
    """customer cliente user usuario account cuenta conta contract contrato order orden pedido
    invoice factura fatura folio ticket patient paciente member socio subscriber abonado policy
    poliza documento cedula dni cpf cnpj rut rfc curp nit cuit ssn reference referencia""".split()
)
_NEUTRAL = frozenset("id number numero num no nro n de del do x".split())
_OWNERS = frozenset("customer cliente client user usuario contact contacto".split())


def words_of(name: str) -> list[str]:
    found = re.findall(r"[A-Z]?[a-z]+|[A-Z]++(?![a-z])|[A-Z]", strip_accents(name[:200]))
    return [word.lower() for word in found]


def is_phone(name: str) -> bool:
    """Whether it names the customer's phone, as `telefono` does and `new_phone` does not."""
    words = set(words_of(name)) - _OWNERS - {"value"}
    return bool(words & _PHONE) and "id" not in words and words <= _PHONE | _NEUTRAL


def has_phone(words: list[str]) -> bool:
    """Whether a name's words speak of anybody's phone, and not of a phone's id."""
    return "id" not in words and any({word, word.removesuffix("s")} & _PHONE for word in words)


def is_record(name: str) -> bool:
    words = {word if word in _RECORD else word.removesuffix("s") for word in words_of(name)}
    return words == {"id"} or (bool(words & _RECORD) and words <= _RECORD | _NEUTRAL)
