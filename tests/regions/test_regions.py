import pytest

from t2s_project.engines.regions import check_regions, countries_of, expand_regions, region_of
from t2s_project.errors import InputError


@pytest.mark.parametrize(
    ("hosts", "region"),
    [
        ("nih.gov a.com mit.edu a.info ox.ac.uk mpg.de ubc.ca a.eu au.com a.org.", "major"),
        ("anu.edu.au anu.edu.au:8080", "au"),
        ("pku.edu.cn a.xn--fiqs8s", "cn"),
        ("uba.ar usp.br uchile.cl unam.mx edu.uy unal.edu.co", "south-america"),
        ("u-tokyo.ac.jp a.nz 127.0.0.1 10.0.0.100 [::1] localhost au", "other"),
    ],
)
def test_the_top_level_domain_decides(hosts, region):
    assert {region_of(f"http://{host}/x.au") for host in hosts.split()} == {region}


def test_the_longest_ending_wins_and_only_at_a_dot():
    custom = check_regions({"campus": ["ac.uk", ".EDU"], "oxford": "ox.ac.uk", "rf": ["рф"]})
    hosts = ["ox.ac.uk", "fox.ac.uk", "mit.edu", "bbc.co.uk", "a.xn--p1ai"]
    found = [region_of(f"http://{host}/", custom, ["uk"]) for host in hosts]
    assert found == ["oxford", "campus", "campus", "uk", "rf"]


def test_names_aliases_and_all():
    assert expand_regions("China, .DE, GB, south america,") == ["cn", "de", "uk", "south-america"]
    assert expand_regions("all", {"x": ["se"]}) == ["major", "au", "cn", "south-america", "x"]
    with pytest.raises(InputError, match="unknown region 'atlantis'"):
        expand_regions("au,atlantis")


def test_engines_are_asked_about_a_region_s_countries():
    assert [c.iso for c in countries_of("south-america")] == ["BR", "AR", "CL", "MX", "UY"]
    assert [c.iso for c in countries_of("campus", {"campus": ["ac.uk", "edu"]})] == ["GB"]
    assert countries_of("major") == []


@pytest.mark.parametrize(
    "setting",
    [["se"], {"a b": ["se"]}, {"a": []}, {"a": 3}, {"a": [3]}, {"a": ["se/x"]}, {"a": ""}],
)
def test_a_malformed_setting_is_refused(setting):
    with pytest.raises(InputError, match="T2S_REGIONS"):
        check_regions(setting)
