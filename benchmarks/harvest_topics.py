"""The encyclopedia's topics.

`main` and `narrow` come with the reference web. The rest are made here from its other subjects,
with the reference search's top ten as seeds.
"""

import json
from typing import Any

from benchmarks.reference import SHARED, refweb

OTHER = {
    "dinosaurs": ["Science/Biology/Dinosaurs"],
    "mammals": ["Science/Biology/Mammals"],
    "mathematics": ["Mathematics", "People/Mathematicians"],
    "architecture": ["Design and Technology/Architecture"],
    "food and agriculture": ["Everyday life/Food and agriculture"],
    "films": ["Everyday life/Films"],
    "sports": [
        "Everyday life/Sports",
        "Everyday life/Sports events",
        "Everyday life/Sports teams",
        "People/Sports and games people",
    ],
    "geology and geophysics": ["Geography/Geology and geophysics", "Geography/Mineralogy"],
    "storms": ["Geography/Storms"],
    "languages": ["Language and literature/Languages", "Language and literature/Linguistics"],
    "philosophy": ["Religion/Philosophy", "People/Philosophers"],
    "business and economics": ["Business Studies"],
    "British history": ["History/British History", "People/Monarchs of Great Britain"],
    "chemical compounds": ["Science/Chemistry/Chemical compounds"],
    "writers": ["People/Writers and critics"],
    "European countries": ["Geography/European Geography/European Countries"],
}
FURTHER = {
    "insects, reptiles and fish": ["Science/Biology/Insects Reptiles and Fish"],
    "art and artists": ["Art", "People/Artists"],
    "politics and government": ["Citizenship/Politics and government", "People/Political People"],
    "television": ["Everyday life/Television"],
    "climate and weather": ["Geography/Climate and the Weather"],
    "ancient history and mythology": ["History/Ancient History Classical History and Mythology"],
    "novels": ["Language and literature/Novels"],
    "theatre": ["Language and literature/Theatre"],
    "physics": ["Science/Physics/General Physics", "Science/Physics/Electricity and Electronics"],
    "engineering": ["Design and Technology/Engineering", "People/Engineers and inventors"],
    "natural disasters": ["Geography/Natural Disasters"],
    "Asian countries": ["Geography/Geography of Asia/Asian Countries"],
    "geography of Great Britain": ["Geography/Geography of Great Britain"],
    "explorers": ["People/Geographers and explorers"],
    "drinks": ["Everyday life/Drink"],
}
FRESH = {
    "law and human rights": ["Citizenship/Law", "Citizenship/Animal and Human Rights"],
    "environment": ["Citizenship/Environment"],
    "aircraft and ships": ["Design and Technology/Air and Sea transport"],
    "road transport": ["Design and Technology/Road transport"],
    "cartoons": ["Everyday life/Cartoons"],
    "games": ["Everyday life/Games"],
    "geography of Oceania": ["Geography/Geography of Oceania Australasia"],
    "North American geography": ["Geography/North American Geography"],
    "Middle East": ["Geography/Geography of the Middle East"],
    "poetry and opera": ["Language and literature/Poetry and Opera"],
    "actors and celebrities": ["People/Actors models and celebrities"],
    "astronomers and physicists": ["People/Astronomers and physicists"],
    "myths": ["Religion/Myths"],
    "education": ["Citizenship/Education"],
    "peoples and ethnic groups": ["Geography/Peoples"],
    "American history": ["History/North American History"],
}
MADE = {"other": OTHER, "further": FURTHER, "fresh": FRESH}
SETS = ("main", "narrow", *MADE)


def topic_set(name: str) -> dict[str, dict[str, Any]]:
    """Topics in the format of the reference web's topics.json."""
    if name in ("main", "narrow"):
        file = "topics.json" if name == "main" else "narrow-topics.json"
        return dict(json.loads((SHARED / "refweb" / file).read_text()))
    wiki = refweb().Wiki()
    return {
        query: {"query": query, "labels": labels, "seeds": wiki.search(query, 10)}
        for query, labels in MADE[name].items()
    }
