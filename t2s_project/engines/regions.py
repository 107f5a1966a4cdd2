"""The countries and regions of the web, by top-level domain (Pirkola and Talvensaari, 2009)."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from t2s_project.errors import InputError
from t2s_project.page.urls import canonical_url, host_of


@dataclass(frozen=True)
class Country:
    """A country's top-level domain, its main language on the web and its English name."""

    domain: str
    language: str
    name: str

    @property
    def iso(self) -> str:
        """The ISO 3166 code, in capitals."""
        return "GB" if self.domain == "uk" else self.domain.upper()


_TABLE = """
ae ar United Arab Emirates, ar es Argentina, at de Austria, au en Australia, bd bn Bangladesh,
be nl Belgium, bg bg Bulgaria, bo es Bolivia, br pt Brazil, ca en Canada, ch de Switzerland,
cl es Chile, cn zh China, co es Colombia, cr es Costa Rica, cu es Cuba, cz cs Czechia,
de de Germany, dk da Denmark, dz ar Algeria, ec es Ecuador, ee et Estonia, eg ar Egypt,
es es Spain, et en Ethiopia, fi fi Finland, fr fr France, gh en Ghana, gr el Greece,
hk zh Hong Kong, hr hr Croatia, hu hu Hungary, id id Indonesia, ie en Ireland, il he Israel,
in en India, ir fa Iran, is is Iceland, it it Italy, jp ja Japan, ke en Kenya,
kr ko South Korea, kz ru Kazakhstan, lk en Sri Lanka, lt lt Lithuania, lu fr Luxembourg,
lv lv Latvia, ma ar Morocco, mx es Mexico, my en Malaysia, ng en Nigeria, nl nl Netherlands,
no nb Norway, np ne Nepal, nz en New Zealand, pe es Peru, ph en Philippines, pk en Pakistan,
pl pl Poland, pt pt Portugal, py es Paraguay, ro ro Romania, rs sr Serbia, ru ru Russia,
sa ar Saudi Arabia, se sv Sweden, sg en Singapore, si sl Slovenia, sk sk Slovakia,
sn fr Senegal, th th Thailand, tn ar Tunisia, tr tr Turkey, tw zh Taiwan, tz en Tanzania,
ua uk Ukraine, ug en Uganda, uk en United Kingdom, us en United States, uy es Uruguay,
ve es Venezuela, vn vi Vietnam, za en South Africa
"""

COUNTRIES = {row.split()[0]: Country(*row.split(maxsplit=2)) for row in _TABLE.split(",")}

CustomRegions = Mapping[str, Sequence[str]]
"""The setting T2S_REGIONS: each region's name, and the domain endings that belong to it."""

NO_CUSTOM: CustomRegions = MappingProxyType({})
MAJOR, OTHER = "major", "other"
STANDARD = (MAJOR, "au", "cn", "south-america", OTHER)
MAX_REGIONS = 16
MAX_COUNTRIES_ASKED = 5

# The paper's five come first, as they are the ones that engines are asked about.
_MINOR = {
    "au": ("au",),
    "cn": ("cn", "xn--fiqs8s", "xn--fiqz9s"),
    "south-america": ("br", "ar", "cl", "mx", "uy", "co", "pe", "ve", "ec", "bo", "py", "gy", "sr"),
}
_NORTH_AMERICA_AND_EUROPE = (
    "us ca ad al at ax ba be bg by ch cy cz de dk ee es eu fi fo fr gb gg gi gl gr hr hu ie im is "
    "it je li lt lu lv mc md me mk mt nl no pl pt ro rs ru se si sk sm su ua uk va xn--p1ai"
)
_BY_DOMAIN = dict.fromkeys(_NORTH_AMERICA_AND_EUROPE.split(), MAJOR) | {
    domain: region for region, domains in _MINOR.items() for domain in domains
}
_ALIASES = {country.name.lower().replace(" ", "-"): code for code, country in COUNTRIES.items()}
_ALIASES["gb"] = "uk"
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_ENDING = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*")


def region_of(url: str, custom: CustomRegions = NO_CUSTOM, requested: Sequence[str] = ()) -> str:
    """The region of a canonical URL.

    `custom` comes from `check_regions`, and its longest matching ending wins. A country
    that is among the `requested` regions stands apart from the region that holds it.

    >>> region_of("https://www.usp.br/"), region_of("https://www.mpg.de/")
    ('south-america', 'major')
    >>> region_of("https://www.mpg.de/", requested=["de"])
    'de'
    """
    host = host_of(url).rstrip(".")
    matches = [
        (len(ending), name in requested, name)
        for name, endings in custom.items()
        for ending in endings
        if f".{host}".endswith(f".{ending}")
    ]
    rest, _, domain = host.rpartition(".")
    if rest and domain in COUNTRIES and domain in requested:
        matches.append((len(domain), True, domain))
    if matches:
        return max(matches)[2]
    generic = len(domain) > 2 and domain.isalpha()
    return _BY_DOMAIN.get(domain, MAJOR if generic else OTHER) if rest else OTHER


def expand_regions(text: str, custom: CustomRegions = NO_CUSTOM) -> list[str]:
    """The regions that a --region value names.

    >>> expand_regions("Australia, cn,south-america,au")
    ['au', 'cn', 'south-america']
    """
    names: list[str] = []
    for word in filter(None, map(str.strip, text.lower().split(","))):
        name = word if word in custom else word.lstrip(".").replace(" ", "-")
        if name in custom or name in STANDARD or name in COUNTRIES:
            names.append(name)
        elif name in _ALIASES:
            names.append(_ALIASES[name])
        elif name == "all":
            names += [*STANDARD[:-1], *custom]
        else:
            raise InputError(
                f"unknown region {word!r}: choose from {', '.join([*STANDARD, *custom])}, all or "
                "a country's domain such as jp, or define it in the setting T2S_REGIONS"
            )
    names = list(dict.fromkeys(names))
    if len(names) > MAX_REGIONS:
        raise InputError(f"a crawl can have at most {MAX_REGIONS} regions")
    return names


def check_regions(setting: object) -> dict[str, list[str]]:
    """T2S_REGIONS, checked and spelled as hosts are.

    >>> check_regions({"Nordic": [".se", "NO"], "campus": "ac.uk, edu"})
    {'nordic': ['se', 'no'], 'campus': ['ac.uk', 'edu']}
    """
    if not isinstance(setting, Mapping):
        raise InputError('T2S_REGIONS must map names to domain endings: {"nordic": ["se", "no"]}')
    regions = {}
    for name, endings in setting.items():
        if not _NAME.fullmatch(str(name).lower()):
            raise InputError(f"T2S_REGIONS: {name!r} is not a name of letters, digits and hyphens")
        listed = endings.split(",") if isinstance(endings, str) else endings
        if not isinstance(listed, list | tuple) or not listed:
            raise InputError(f"T2S_REGIONS: {name} needs a list of domain endings")
        regions[str(name).lower()] = [_ending(name, ending) for ending in listed]
    return regions


def countries_of(region: str, custom: CustomRegions = NO_CUSTOM) -> list[Country]:
    """The countries to ask engines about. The major region has none: it is what they give."""
    endings = custom.get(region) or _MINOR.get(region, (region,))
    domains = dict.fromkeys(ending.rpartition(".")[2] for ending in endings)
    return [COUNTRIES[domain] for domain in domains if domain in COUNTRIES][:MAX_COUNTRIES_ASKED]


def _ending(region: str, ending: object) -> str:
    text = ending.strip().lstrip("*.") if isinstance(ending, str) else ""
    url = canonical_url(f"http://x.{text}/") if re.fullmatch(r"[^\s/:?#@]+", text) else None
    if url is None or not _ENDING.fullmatch(host_of(url)[2:]):
        raise InputError(f"T2S_REGIONS: {ending!r} in {region} is not a domain ending")
    return host_of(url)[2:]
