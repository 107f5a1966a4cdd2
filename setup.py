"""The package list, which pyproject.toml cannot express. Scrapyd's deploy tool runs this too."""

from setuptools import find_namespace_packages, setup

# These stand at the top of the checkout, for people to edit, and ship inside the package.
KNOWLEDGE = {"t2s_project.taxonomy": "taxonomy", "t2s_project.ontologies": "ontologies"}

setup(
    packages=[
        *find_namespace_packages(include=["t2s_project*"], exclude=["*.__pycache__"]),
        *KNOWLEDGE,
    ],
    package_dir=KNOWLEDGE,
    package_data={"": ["*.*"]},
)
