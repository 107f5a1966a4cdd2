import random

import pytest

from t2s_project.text.fingerprints import is_near
from tests.support.marks import mark_of


def prose(seed, count, letters="abcdefghijklmnop", space=" "):
    chance = random.Random(seed)
    return space.join("".join(chance.choices(letters, k=5)) for _ in range(count))


def relation(first, second, titles=("Owls", "Owls")):
    a, b = (
        mark_of(url=f"http://example.org/{i}", title=titles[i], text=text)
        for i, text in enumerate([first, second])
    )
    if a.digest == b.digest:
        return "exact"
    return "near" if set(a.bands) & set(b.bands) and is_near(a.sketch, b.sketch) else None


def test_a_mirror_with_its_own_site_name_is_exact():
    text = "Owls\n" + prose(1, 50)
    assert relation(text, text, ("Owls - Club", "Mirror: Owls")) == "exact"


@pytest.mark.parametrize("script", [("abcdefgh", " "), ("абвгдежз", " "), ("鳥猫頭鷹夜間捕食", "")])
@pytest.mark.parametrize("seed", range(5))
def test_small_edits_are_near_and_other_texts_are_not(seed, script):
    text = prose(seed, 300, *script)
    assert relation(text, f"Updated today. {text[:700]} and {text[710:]}") == "near"
    assert relation(text, prose(seed + 9, 300, *script)) is None
    assert relation(text, text[:700] + prose(seed + 9, 150, *script)) is None


@pytest.mark.parametrize("text", ["", "Loading", "Nothing here yet."])
def test_tiny_pages_are_never_copies(text):
    assert relation(text, text) is None


def test_a_shared_template_makes_no_copy():
    template, titles = prose(0, 400), ("Barn owl", "Snowy owl")
    assert relation(prose(1, 25) + template, prose(2, 25) + template, titles) is None
    assert relation(template[:300], template[:300], titles) is None
