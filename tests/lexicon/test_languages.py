import pytest

from t2s_project.errors import InputError
from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.model import Knowledge, TaxonomyClass
from t2s_project.page.document import Document
from t2s_project.text.languages import check_language, query_language, space_words
from t2s_project.text.terms import Label


def counts(analyzer, text, language):
    return analyzer.page_terms(Document(url="", text=text, language=language)).counts


@pytest.mark.parametrize(
    ("language", "query", "text"),
    [
        ("es", "aves rapaces", "El halcón es un ave rapaz."),
        ("es", "energia", "Las energías renovables"),
        ("es", "información", "informaciones"),
        ("es", "trabajo", "Los trabajos"),
        ("de", "Recht", "Die Rechte"),
        ("pt", "informacao", "As informações"),
        ("fr", "oiseaux protégés", "L'oiseau protege"),
        ("de", "Vögel", "Der Vogel singt"),
        ("pl", "ptaki", "Ten ptak"),
        ("tr", "ışık", "Işık"),
        ("el", "πουλιά", "ΤΟ ΠΟΥΛΙ"),
        ("hi", "पक्षी", "पक्षियों के"),
        ("ru", "птицы", "Эта пти\u0301ца"),
        ("ru", "самолёт", "самолеты"),
        ("zh", "鸟类", "这些鳥類会飞。"),
        ("zh", "鸟", "鸟类会飞"),
        ("zh", "猛禽", "鹰是凶猛禽类"),
        ("ja", "太陽光発電", "これは太陽光発電です"),
        ("ja", "パネル", "ソーラーパネルを使う"),
        ("ko", "고양이", "고양이는 동물이다"),
        ("th", "พลังงาน", "การใช้พลังงานแสง"),
        ("sw", "ndege", "Ndege huruka"),
    ],
)
def test_a_query_matches_its_pages(language, query, text):
    analyzer = Analyzer(extra=[query], language=language)
    term = analyzer.term(query)
    assert term in counts(analyzer, text, language)
    assert term in counts(analyzer, text, "")
    assert analyzer.surface(term) == query.lower()
    assert analyzer.rarity(term) > 1


def test_stop_words_go_and_accents_that_make_letters_stay():
    spanish = Analyzer(language="es")
    assert spanish.terms("el ave y la más") == ["ave"]
    assert spanish.term("caña") != spanish.term("cana")
    assert spanish.term("får", "sv") != spanish.term("far", "sv")
    assert spanish.terms("и в птица", "ru") == ["птиц"]
    assert spanish.terms("鸟的", "zh") == ["鸟"]


def test_chinese_words_are_found_without_a_label():
    analyzer = Analyzer(language="zh")
    words = [analyzer.surface(term) for term in analyzer.terms("太阳能电池") if "_" in term]
    assert words == ["太阳", "太阳能", "电池"]
    assert space_words("猛禽的迁徙 -玩具鸟", "zh") == "猛禽 的 迁徙 -玩具鸟"
    assert space_words('"solar  cell"', "en") == '"solar  cell"'


def test_a_word_in_another_script_is_read_in_its_own_language():
    analyzer = Analyzer()
    assert analyzer.term("solar cells") in counts(analyzer, "Это solar cell", "ru")
    assert analyzer.term("птицы", "ru") in counts(analyzer, "The word птица", "en")


def test_labels_apply_to_pages_of_their_language():
    labels = (Label("ave de presa", "es"), Label("Greifvogel der Nacht", "de"))
    analyzer = Analyzer(Knowledge((TaxonomyClass(("War",), labels),), ()))
    assert analyzer.term("ave de presa", "es") in counts(analyzer, "Las aves de presa", "es")
    assert not [term for term in counts(analyzer, "ave de presa", "it") if "_" in term]
    assert counts(analyzer, "Es war ein Vogel", "de") == {"vogel": 1}


@pytest.mark.parametrize(
    ("query", "language"),
    [
        *[(query, "en") for query in ("", "dinosaurs", "pizza", "CRISPR", "β decay", "1984")],
        ("perovskite solar cell degradation", "en"),
        ("García Márquez novels", "en"),
        ("lingua franca", "en"),
        ("kubernetes", "en"),
        ("energía solar fotovoltaica", "es"),
        ("aves rapaces", "es"),
        ("cambio climatico", "es"),
        ("aves de rapina", "pt"),
        ("Greifvögel", "de"),
        ("les volcans", "fr"),
        ("птицы", "ru"),
        ("сонячна енергія", "uk"),
        ("鸟类", "zh"),
        ("鳥の渡り", "ja"),
        ("太陽光発電", "ja"),
        ("조류", "ko"),
    ],
)
def test_query_language(query, language):
    assert query_language(query) == language


def test_language_codes_are_checked():
    assert [check_language(code) for code in ("ES", "zh_TW", "nb", "deu")] == [
        "es",
        "zh",
        "no",
        "de",
    ]
    for wrong in ("", "xx", "spanish", "../en"):
        with pytest.raises(InputError, match="Unknown language"):
            check_language(wrong)
