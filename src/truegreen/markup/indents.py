"""Indentation, counted in columns."""


def indent_of(line: str, tab: int = 4) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(tab))


def dedented(line: str, columns: int, tab: int = 4) -> str:
    """`line` less up to `columns` of indentation. A tab is not split, so this is a suffix."""
    if line.startswith(" " * columns):
        return line[columns:]
    column = 0
    for index, character in enumerate(line):
        if column >= columns or character not in " \t":
            return line[index:]
        column += tab - column % tab if character == "\t" else 1
    return ""
