import pytest

from t2s_project.knowledge.load import load_knowledge

ONTOLOGY = """@prefix : <http://example.org/o#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Bird rdfs:label "bird" ; rdfs:subClassOf :Animal .
:Seabird rdfs:label "seabird" ; rdfs:subClassOf :Bird .
:Fish rdfs:label "fish" ; rdfs:subClassOf :Animal .
:Krill rdfs:label "krill" ; rdfs:subClassOf :Animal .
:Island a owl:Class ; rdfs:label "island" . :Recipe a owl:Class . :Person a owl:Class .
:ProtectedArea a owl:Class ; rdfs:label "marine protected area" .
:Skomer a :Island .
:eats rdfs:label "eats", "feeds on" ; rdfs:domain :Animal ; rdfs:range :Animal .
:nestsOn rdfs:label "nests on" ; rdfs:domain :Bird ; rdfs:range :Island .
:wingspan rdfs:domain :Bird ; rdfs:range xsd:decimal .
"""


@pytest.fixture(scope="session")
def ontology_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("ontology") / "birds.ttl"
    path.write_text(ONTOLOGY)
    return path


@pytest.fixture(scope="session")
def knowledge(ontology_file):
    return load_knowledge(None, [ontology_file])
