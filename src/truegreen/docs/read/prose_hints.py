"""What the words around a code block say about it: whether it is a response, and of what status."""

import re
from http import HTTPStatus

_RESPONSE = (
    r"\b(?:respon\w+|return\w*|outputs?|results?|repl(?:y|ies)|answers?|print\w*|receive|gives"
    r"|yields|produces|succe\w+|back|server sends|you(?:'ll| will| should)? (?:get|see)"
    r"|respuesta|resposta|r[ée]ponse|r[ée]sulta(?:t|do)|risposta|antwo+r[td]|ergebnis|odpowiedź"
    r"|ответ|результат|відповідь|yanıt)\b|响应|回應|返回|输出|结果|レスポンス|応答|結果|응답|결과"
)
_REQUEST = (
    r"\b(?:request(?= body|\W*$)|body of the request|payload|config\w*|settings|schema|template"
    r"|input|file|parameters)\b|\.(?:json|ya?ml|conf)\b"
)
# Data that is seen somewhere else than in the response.
_ELSEWHERE = r"\b(?:stored|saved|persisted|decoded|database|logs?|logged|webhook|upstream)\b"
_IN_ANOTHER_PLACE = (
    r"\b(?:logs?|log (?:entry|entries|file|line)|upstream|webhook|browser|dashboard)\b"
    r"(?!.*\brespon)"
)
_INSTRUCTION = (
    r"\b(?:send|post|put|save|add|create|use|pass|write|set|submit|with)\b[^.:]{0,40}"
    r"\b(?:this|these|the following)\b(?! (?:response|output|result))"
    r"|\byou (?:can|may|could|must|need to) (?:also )?(?:use|set|add|pass|send|write|specify)\b"
)
_SUCCESS_LABEL = r"\W*(?:(?:HTTP|Status)\W+)?2\d\d(?: [A-Za-z ]{2,20})?\W*"
_STATUS_LABEL = r"\W*(?:(?:HTTP|Status(?: code)?|Code)\W+)?[1-5]\d\d(?:\W+[A-Za-z ]{2,30})?\W*"
_OTHER_TOPIC = r"\b(?:errors?|fail\w*|objects?|models?|fields|formats?|types?|body|data)\b"

# A bare number is a status only beside one of these words, or before its own reason phrase.
_STATUS = (
    r"(?:\b(HTTP(?:/[\d.]+)?|status|code|respon(?:se|ds? with))\b(?: is| of| an?)?\W{0,6}"
    r"|(`))?\b([1-5]\d\d)\b(?![.,]\d)([`*\s:-]{0,4})(?=([A-Za-z -]{0,40}))"
)
_CONDITION = r"\b(?:if|when(?:ever)?|unless|otherwise|in case|or|may|might|can|could|would)\b"
_DENIAL = r"\b(?:not|no longer|never|instead|rather|default|but|previously)\b|n't\b"
_IF_ALL_GOES_WELL = r"\b(?:if|when)\b[^,.]{0,40}(?<!not )(?<!un)\bsucce\w+"
_RETURNS_JSON = (
    r"\b(?:returns?|gives?(?: you| back)?|(?:responds?|replies|answers?) with|outputs)"
    r" (?:an? |the following |some )?[`*]*JSON\b(?! Web|-?[LP]\b)"
)


def is_about_answer(text: str) -> bool:
    """Whether text speaks of a response or an output, in one of several languages."""
    # "To return fewer rows, add a filter:" gives a purpose, and announces nothing.
    text = re.sub(r"^To \w[^,.:]*,", "", text)
    return bool(text) and re.search(_RESPONSE, text, re.IGNORECASE) is not None


def is_answer_heading(text: str, is_under_one: bool) -> bool:
    """Whether a heading leads to the response: "Response", "200 OK", or "Example" below those."""
    is_part = is_under_one and re.fullmatch(r"\W*(?:example|sample|body|json)\W*", text, re.I)
    return bool(is_part or re.fullmatch(_SUCCESS_LABEL, text) or is_about_answer(text))


def is_vague_heading(text: str) -> bool:
    """Whether a short heading could mean "Response", as "Example" or a foreign word could."""
    is_short = len(re.findall(r"\w+", text)) <= 2
    return is_short and not re.search(f"{_REQUEST}|{_ELSEWHERE}|{_OTHER_TOPIC}", text, re.I)


def is_label(text: str) -> bool:
    """Whether a paragraph does a heading's job, as `Response:` and `Status: 200` do."""
    is_short = re.fullmatch(r"\*\*[\w ]{1,30}:?\*\*:?|(?:\w+ )?\w+:", text)
    is_status = re.fullmatch(_STATUS_LABEL, text) and status_in(text)
    return bool(
        (is_short and is_about_answer(text)) or is_status or re.fullmatch(_SUCCESS_LABEL, text)
    )


def leads_to_request(paragraphs: list[str], title: str) -> bool:
    """Whether the block is introduced as something that the reader writes."""
    if is_about_answer(title):
        return False
    return any(_introduces_request(last_sentence(text)) for text in (*paragraphs, title) if text)


def leads_to_variant(paragraph: str) -> bool:
    """Whether the block is introduced as one more example, which may as well be of a request."""
    words = r"\W*(?:(?:an )?example (?:with|without|using)|another example|alternatively)\b"
    return re.match(words, last_sentence(paragraph), re.IGNORECASE) is not None


def leads_elsewhere(paragraph: str) -> bool:
    """Whether the block is introduced as what a database, a log or another service holds."""
    sentence = last_sentence(paragraph)
    words = _IN_ANOTHER_PLACE if is_about_answer(sentence) else _ELSEWHERE
    is_response = re.search(r"\b(?:respon|return)", sentence, re.IGNORECASE)
    return not is_response and re.search(words, sentence, re.IGNORECASE) is not None


def status_in(text: str) -> int | None:
    """The one HTTP status that a sentence, a heading or a title names."""
    is_label = re.fullmatch(r"\W*(?:\w+=\W*)?\d{3}\W*", text) is not None
    statuses = set()
    for found in re.finditer(_STATUS, text[:1000], re.IGNORECASE):
        word, tick, number, gap, after = found.groups()
        if (phrase := _phrase(int(number))) is None:
            continue
        is_named = re.match(f"(?:{phrase}|status|response|error|HTTP|success)\\b", after, re.I)
        stands_alone = (word or (tick and "`" in gap and is_about_answer(text))) and not re.match(
            r"\w+s\b(?<!\bas)(?<!\bis)", after
        )
        if is_named or stands_alone or is_label:
            statuses.add(int(number))
    return statuses.pop() if len(statuses) == 1 else None


def status_stated_by(sentence: str) -> int | None:
    """The status in a sentence such as "It returns `204 No Content`.", with no condition."""
    status = status_in(sentence)
    if status is None or not _is_unconditional(sentence):
        return None
    after = sentence.rpartition(str(status))[2]
    ending = rf"(?:\W*(?:{_phrase(status)}|status|code|response|error))*\W*"
    is_about_it = is_about_answer(sentence) or is_label(sentence)
    return status if is_about_it and re.fullmatch(ending, after, re.IGNORECASE) else None


def says_json(sentence: str) -> bool:
    """Whether a sentence says, with no condition, that the request returns JSON."""
    return bool(re.search(_RETURNS_JSON, sentence, re.IGNORECASE)) and _is_unconditional(sentence)


def first_sentence(paragraph: str) -> str:
    return _sentences(paragraph[:400])[0]


def last_sentence(paragraph: str) -> str:
    return _sentences(paragraph[-400:])[-1]


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?]) (?=[A-Z])", " ".join(text.split()))


def _is_unconditional(sentence: str) -> bool:
    sentence = re.sub(rf"(?i){_IF_ALL_GOES_WELL}|\d{{3}}\W+[A-Za-z ]+`|\d{{3}} Not ", "", sentence)
    return not re.search(f"{_CONDITION}|{_DENIAL}", sentence, re.IGNORECASE)


def _phrase(status: int) -> str | None:
    """The first word of a status's reason phrase, and the rest if it follows, as a pattern."""
    try:
        first, *rest = map(re.escape, HTTPStatus(status).phrase.split())
    except ValueError:
        return None
    return rf"{first}(?: {' '.join(rest)})?"


def _introduces_request(sentence: str) -> bool:
    answers = list(re.finditer(_RESPONSE, sentence, re.IGNORECASE))
    if answers:
        after = sentence[answers[-1].end() :]
        return (
            re.search(rf"[,;] *(?:then |and )?(?:{_INSTRUCTION})", after, re.IGNORECASE) is not None
        )
    return re.search(f"{_REQUEST}|{_INSTRUCTION}", sentence, re.IGNORECASE) is not None
