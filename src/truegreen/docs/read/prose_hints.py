"""What the words before a code block say that it is."""

import re

_ANSWER = (
    r"\b(?:respon\w+|return\w*|outputs?|results?|repl(?:y|ies)|answers?|print\w*|receive|gives"
    r"|yields|produces|succe\w+|back|server sends|you(?:'ll| will| should)? (?:get|see))\b"
    r"|响应|返回|输出|レスポンス"
)
_REQUEST = (
    r"\b(?:request(?= body|\W*$)|body of the request|payload|config\w*|settings|schema|template"
    r"|input|file|parameters)\b|\.(?:json|ya?ml|conf)\b"
)
_INSTRUCTION = (
    r"\b(?:send|post|put|save|add|create|use|pass|write|set|submit|with)\b[^.:]{0,40}"
    r"\b(?:this|these|the following)\b(?! (?:response|output|result))"
)
_SUCCESS = r"\W*(?:(?:HTTP|Status)\W+)?2\d\d(?: [A-Za-z ]{2,20})?\W*"


def is_about_answer(text: str) -> bool:
    return bool(text) and re.search(_ANSWER, text, re.IGNORECASE) is not None


def is_answer_heading(text: str, is_under_one: bool) -> bool:
    """Such as "Response" or "200 OK", and under those "Example"."""
    is_part = is_under_one and re.fullmatch(r"\W*(?:example|sample|body|json)\W*", text, re.I)
    return bool(is_part or re.fullmatch(_SUCCESS, text) or is_about_answer(text))


def is_label(text: str) -> bool:
    """A paragraph that does a heading's job: `**Response**`, `Status: 200`."""
    is_bold = re.fullmatch(r"\*\*[\w ]{1,30}:?\*\*:?", text) and is_about_answer(text)
    return bool(is_bold or re.fullmatch(_SUCCESS, text))


def leads_to_request(paragraphs: list[str], title: str) -> bool:
    """Whether the block is something that the reader writes."""
    if is_about_answer(title):
        return False
    return any(_introduces_request(text) for text in (*paragraphs, title) if text)


def _introduces_request(text: str) -> bool:
    sentence = re.split(r"(?<=[.!?])\s+(?=[A-Z])", text.strip()[-400:])[-1]
    answers = list(re.finditer(_ANSWER, sentence, re.IGNORECASE))
    if answers:
        after = sentence[answers[-1].end() :]
        return re.search(rf"[,;] *(?:then |and )?{_INSTRUCTION}", after, re.IGNORECASE) is not None
    return re.search(f"{_REQUEST}|{_INSTRUCTION}", sentence, re.IGNORECASE) is not None
