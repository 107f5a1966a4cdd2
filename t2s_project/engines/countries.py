"""The countries that engines can be asked about, by top-level domain."""

from dataclasses import dataclass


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
