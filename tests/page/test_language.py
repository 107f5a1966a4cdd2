import pytest

from t2s_project.page.language import page_language

TEXTS = {
    "en": "The owl is a bird that hunts at night, and it can turn its head to look at the ground.",
    "es": "El búho es un ave que caza por la noche y que vive en los bosques de todo el mundo.",
    "pt": "A coruja é uma ave que caça à noite e que vive em florestas, mas não no gelo do sul.",
    "fr": "Le hibou est un oiseau qui chasse la nuit et qui vit dans les forêts du monde entier.",
    "de": "Die Eule ist ein Vogel, der in der Nacht jagt und sich auf das Gehör verlässt.",
    "it": "Il gufo è un uccello che caccia di notte e che vive nei boschi della nostra regione.",
    "nl": "De uil is een vogel die in het donker jaagt en op muizen van het veld wacht.",
    "ru": "Совы охотятся ночью, и их мягкие перья позволяют летать без звука.",
    "uk": "Сови полюють вночі, і їхнє м'яке пір'я дає змогу літати без звуку.",
    "zh": "猫头鹰在夜间捕食，柔软的羽毛使它们飞行时没有声音。",
    "ja": "フクロウは夜に狩りをする鳥です。",
    "ko": "올빼미는 밤에 사냥하는 새입니다.",
    "ar": "البومة طائر يصطاد في الليل ويعيش في الغابات.",
    "sk": "Sova je vták, ktorý loví v noci a žije v lesoch, kde sa živí najmä myšami.",
    "sl": "Sova je ptica, ki lovi ponoči in živi v gozdovih, kjer se hrani predvsem z mišmi.",
    "el": "Η κουκουβάγια κυνηγά τη νύχτα.",
}


@pytest.mark.parametrize("declared", ["", "en-US", "{{lang}}"])
@pytest.mark.parametrize("language", TEXTS)
def test_the_text_outweighs_a_missing_or_template_language(language, declared):
    assert page_language(TEXTS[language], declared) == language


@pytest.mark.parametrize(
    ("text", "declared", "expected"),
    [
        ("Búhos", "es-MX", "es"),
        ("A curuxa é unha ave que caza de noite e vive nos bosques.", "gl", "gl"),
        (TEXTS["en"], "tk", "en"),
        (TEXTS["en"], "ru", "en"),
        ("Los Angeles, Las Vegas, El Paso", "en", "en"),
        ("A B C I K O S U V Z", "en", "en"),
        ("Ugler", "nb_NO", "no"),
        ("Strix aluco 1758", "", ""),
        ("", "", ""),
    ],
)
def test_unclear_text_keeps_its_declaration(text, declared, expected):
    assert page_language(text, declared) == expected
