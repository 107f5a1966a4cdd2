"""Write t2s_project/text/data/simplified.txt: traditional Chinese characters and simplified ones.

    pip install opencc
    python -m tools.build_simplified

wordfreq's Chinese words were simplified by OpenCC too, so the two agree.
"""

from itertools import chain
from pathlib import Path

from opencc import OpenCC

FILE = Path(__file__).resolve().parents[1] / "t2s_project" / "text" / "data" / "simplified.txt"


def main() -> None:
    convert = OpenCC("t2s").convert
    characters = map(chr, chain(range(0x3400, 0xA000), range(0x20000, 0x30000)))
    pairs = ((character, convert(character)) for character in characters)
    FILE.write_text("".join(f"{old}{new}\n" for old, new in pairs if old != new), "utf-8")


if __name__ == "__main__":
    main()
