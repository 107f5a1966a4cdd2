"""A page's language: the one it declares, unless its text plainly says otherwise.

Templates often declare English on every page. The script and the commonest words of a small
sample settle that in microseconds, with no model to load.
"""

import re
from collections import Counter
from functools import cache

_COMMON_WORDS = {
    "en": "the of and to in is that it was for with as are on by this from be at or which have "
    "you not an a has were their can will your we its",
    "es": "de la que el en y los del se las por un para con no una su al es lo como más pero sus "
    "o son este entre también muy a está desde hay",
    "pt": "de que e o a do da em um para é com não uma os no se na por mais as dos como mas ao "
    "das seu sua ou são foi também pelo",
    "fr": "de la le et les des en un du une que est pour qui dans par plus pas au sur ne se ce il "
    "sont avec à ou aux vous nous cette",
    "it": "di e il la che in a per un è del non una con le i si da al della dei sono come più gli "
    "nel alla anche delle ha questo",
    "ca": "de la i el que a en les del els un per una amb és es al no dels més com va són aquest",
    "ro": "de și în a la cu o din pe care este un nu se mai pentru sunt să ca sau au fost prin şi",
    "de": "der die und in den von zu das mit sich des auf für ist im dem nicht ein eine als auch "
    "es an werden aus sie sind oder bei wird",
    "nl": "de van het een en in is dat op te zijn voor met die niet aan er om ook als bij door "
    "naar worden wordt je uit of",
    "sv": "och i att det som en på är av för med till den har de inte om ett var från kan men "
    "eller också",
    "da": "og i at det som en på er af for med til den har de ikke om et var fra kan men eller "
    "også blev efter meget sig mellem nogle",
    "no": "og i at det som en på er av for med til den har de ikke om et var fra kan men eller "
    "også ble etter å seg mellom noen",
    "fi": "ja on ei että se oli ovat kuin myös tai mutta sen joka kun hän ole mukaan sekä niin "
    "jotka voi",
    "hu": "a az és hogy nem is egy meg van de volt csak mint vagy már még el ez azt között",
    "pl": "w i z na się do nie że to jest o jak od po przez dla są oraz ale czy tym które lub a",
    "cs": "a se v na je že s z o do to i ve k pro jako ale jsou by od po nebo které také při",
    "tr": "ve bir bu da de için ile olarak çok daha en olan gibi ise kadar sonra her veya değil",
    "id": "yang dan di dengan untuk dari ini dalam tidak pada itu adalah ke akan juga atau oleh",
    "vi": "và của là có các được trong một những không cho với người này để đã khi từ",
    "ru": "и в не на что с по как это из к у за от о для но а его или также был при они которые",
    "uk": "і в не на що з по як це із до у за від для але а його або також був при вони які та є",
    "bg": "и в не на че с по като това от за да се е са но а или също при те които към ще",
    "sr": "и у не на да са по као од за се је су али а или из који које што био",
}
# Each script: its letters, and the languages that use it, the likeliest first.
_SCRIPTS = (
    ("\u0400-\u04ff", "ru uk bg sr be mk kk ky tg mn tt ba cv uz"),
    ("\u3040-\u30ff\u3400-\u9fff", "zh ja"),
    ("\uac00-\ud7af", "ko"),
    ("\u0600-\u06ff", "ar fa ur ps ku ug sd"),
    ("\u0370-\u03ff", "el"),
    ("\u0590-\u05ff", "he yi"),
    ("\u0900-\u097f", "hi mr ne sa"),
    ("\u0980-\u09ff", "bn as"),
    ("\u0b80-\u0bff", "ta"),
    ("\u0e00-\u0e7f", "th"),
    ("\u0530-\u058f", "hy"),
    ("\u10a0-\u10ff", "ka"),
)
# Letters that a script's likeliest language lacks.
_TELLING_LETTERS = {"ja": "[\u3040-\u30ff]", "ur": "[ٹڈڑںے]", "fa": "[پچژگکی]", "uk": "[іїєґ]"}
_DENSE_SCRIPTS = ("zh", "ko")  # one character says as much as three letters
_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "in": "id", "jp": "ja", "cn": "zh", "ua": "uk"}
_TAG = re.compile(r"\s*([a-z]{2})(?:[-_]|\s*$)")
_LATIN_LETTERS = re.compile("[a-zà-ž]+")
_SLICES, _SLICE_LENGTH = 4, 250


def page_language(text: str, declared: str = "") -> str:
    """The ISO 639-1 code, or "" when unclear. `declared` is a tag such as "pt-BR".

    >>> page_language("Las aves son animales que ponen huevos y viven en los árboles.", "en-US")
    'es'
    """
    tag = _TAG.match(declared.lower())
    stated = _ALIASES.get(tag[1], tag[1]) if tag else ""
    sample = _sample(text).lower()
    family = [] if sample.isascii() else _script_family(sample)
    if stated and stated not in _COMMON_WORDS and (not family or stated in family[1:]):
        # A language we could not recognise, or a page that quotes much code or English.
        return stated
    votes = _votes(sample, family)
    if family:
        return _within_script(sample, family, votes, stated)
    if not votes:
        return stated
    best, count = votes.most_common(1)[0]
    plain = count >= max(4 if stated else 2, sample.count(" ") / 12)
    return best if plain and count >= 2 * votes[stated] else stated


def _sample(text: str) -> str:
    if len(text) <= _SLICES * _SLICE_LENGTH:
        return text
    step = len(text) // _SLICES
    return " ".join(text[i * step : i * step + _SLICE_LENGTH] for i in range(_SLICES))


def _script_family(sample: str) -> list[str]:
    """The languages of the sample's main script; none for Latin."""
    if 10 * len(sample.encode("latin-1", "ignore")) > 9 * len(sample):
        return []
    most, family = sum(map(len, _LATIN_LETTERS.findall(sample))), ""
    for letters, languages in _SCRIPTS:
        count = sum(map(len, re.findall(f"[{letters}]+", sample)))
        count *= 3 if languages.startswith(_DENSE_SCRIPTS) else 1
        if count > most:
            most, family = count, languages
    return family.split()


def _votes(sample: str, family: list[str]) -> Counter[str]:
    """Common words per language. A word counts twice at most: tables repeat theirs."""
    table = _languages_by_word()
    votes: Counter[str] = Counter()
    found = Counter(filter(table.__contains__, sample.split()))
    if 4 * sum(len(word) == 1 for word in found) > 3 * len(found):  # an index by letter
        return votes
    for word, count in found.items():
        if family or word < "\u0400":
            for language in table[word]:
                votes[language] += 2 if count > 1 and len(word) > 1 else 1
    return votes


def _within_script(sample: str, family: list[str], votes: Counter[str], stated: str) -> str:
    best = max(family, key=votes.__getitem__)
    if stated in family and stated in _COMMON_WORDS and votes[best] < 2 * votes[stated] + 4:
        return stated
    for language, letters in _TELLING_LETTERS.items():
        if language in family and 50 * len(re.findall(letters, sample)) > len(sample):
            return language
    return best


@cache
def _languages_by_word() -> dict[str, list[str]]:
    table: dict[str, list[str]] = {}
    for language, words in _COMMON_WORDS.items():
        for word in words.split():
            table.setdefault(word, []).append(language)
    return table
