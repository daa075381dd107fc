"""Values in a query or a form."""


def row_id(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**62:
        raise ValueError(text)
    return number
