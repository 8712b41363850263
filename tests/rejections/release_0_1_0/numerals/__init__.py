class NumeralError(Exception):
    pass


def fail(message):
    raise NumeralError(message)


def read(text):
    if not text:
        fail("empty input")
    if text.isspace():
        fail(text)
    return convert(text, 10)


def convert(text, base):
    if base != 10:
        raise NumeralError(f"unknown base {base}")
    if not text.isdigit():
        raise NumeralError(f"not a number: {text}")
    return int(text)


def unused():
    raise NumeralError("never classified")
