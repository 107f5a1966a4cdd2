"""The weights of filing. benchmarks/fit_filing.py fits most; none knows of any topic."""

from msgspec import Struct


class FilingWeights(Struct, frozen=True):
    """A *fit* is in natural logarithms of the odds."""

    # A page by itself. Its terms' evidence has a weight of 1.
    meaning: float = 6.0  # times the cosine of the page's word vector and the class's
    kind: float = 1.2  # times the logarithm of the factor for being one of the class's things
    model: float = 0.0  # times the cosine of their embeddings, with `--model`

    # The pages of a crawl together.
    neighbours: float = 0.5  # the share of a page's fits that is that of the pages most like it
    member: float = 1.8  # in place of `kind`, for a class that has pages of its kind
    names: float = 2.0  # times the cosine of its terms and the class's, by their rarity here
    likeness: float = 4.0  # times its cosine with the class's pages
    branch: float = 1.5  # times the logarithm of the crawl's share under the class's root
    spread: float = 0.9  # the power by which the spreads of the classes' fits are evened out
    sharpness: float = 4.0  # from fits to confidence


WEIGHTS = FilingWeights()
MODEL_WEIGHTS = FilingWeights(
    meaning=3.0, model=3.0, neighbours=0.6, names=0.5, likeness=8.0, spread=0.6, sharpness=2.0
)
