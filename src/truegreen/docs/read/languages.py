"""What the language named on a code block says about its content."""

JSON = frozenset({"json", "jsonc", "json5", "jsonl", "ndjson"})
SHELL = frozenset(
    {"sh", "bash", "zsh", "shell", "console", "terminal", "curl"}
    | {"shell-session", "sh-session", "shellsession", "shellscript", "shell-script"}
)
_UNNAMED = frozenset({"", "text", "txt", "plaintext", "none"})
TEXT = _UNNAMED | {"plain", "output", "http"}
MAY_BE_SHELL = SHELL | _UNNAMED
PROGRAMMING = frozenset(
    {"python", "py", "python3", "pycon", "js", "javascript", "jsx", "ts", "typescript", "tsx"}
    | {"go", "golang", "java", "kotlin", "scala", "ruby", "rb", "php", "rust", "rs", "swift"}
    | {"c", "cpp", "csharp", "cs", "c#", "dart", "elixir", "lua", "perl", "r", "powershell"}
)
