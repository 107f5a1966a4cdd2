"""Small pages, and a guide to read them with."""

from functools import cache

from t2s_project.knowledge.analyzer import Analyzer
from t2s_project.knowledge.load import load_knowledge
from t2s_project.page.parse import parse_page
from t2s_project.scoring.guide import Arrival, Guide
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.spec import TopicSpec
from t2s_project.scoring.topic.compile import compile_topic

SITE = "http://example.org"
SEED = Arrival(seed=True)
TAX = (
    "The tribunal heard the appeal on income tax. Counsel argued that the statute allows the "
    "deduction, and the court reserved its judgment on the penalty and the interest. "
)
BIRD = (
    "The albatross is a large bird of the open ocean. Like other seabirds it nests in colonies, "
    "where each pair raises one chick, and its plumage is white. "
)
CAT = "The jaguar hunts deer and capybara in the rainforest. Its spotted fur hides it from prey. "
CAR = "The Jaguar has a supercharged engine and a new gearbox. The dealer sells it as a saloon. "

shipped = cache(load_knowledge)


def page(body, title="", url=f"{SITE}/"):
    markup = body if body.startswith("<") else f"<p>{body}</p>"
    html = f"<html><head><title>{title}</title></head><body>{markup}</body></html>"
    return parse_page(url, html.encode(), {"content-type": "text/html; charset=utf-8"})


def topic_of(query, knowledge=None, like=(), unlike=(), space=None, **options):
    spec = TopicSpec(query=query, **options)
    return compile_topic(spec, knowledge or shipped(), like=like, unlike=unlike, space=space)


class Reader:
    """A guide with its analyzer, fed with text."""

    def __init__(self, topic, knowledge=None, learned=b"", **options):
        self.topic = topic_of(topic, knowledge, **options) if isinstance(topic, str) else topic
        language = self.topic.spec.language
        self.analyzer = Analyzer(knowledge or shipped(), self.topic.phrases, language=language)
        self.guide = Guide(self.topic, self.analyzer, learned)

    def terms(self, body, title=""):
        return self.analyzer.page_terms(page(body, title))

    def assess(self, body, title="", arrival=SEED, url=f"{SITE}/", **options):
        document = page(body, title, url)
        return self.guide.assess(document, self.analyzer.page_terms(document), arrival, **options)

    def relevance(self, body, title=""):
        return self.guide.judge(self.terms(body, title), text=body)[0]

    def keeps(self, body, title=""):
        return self.guide.judge(self.terms(body, title), text=body)[1]

    def learn(self, bodies, arrival=SEED):
        return self.guide.learn([self.assess(body, arrival=arrival).lesson for body in bodies])

    def priorities(self, body):
        """By path."""
        ranking = self.guide.ranking
        return {
            url.removeprefix(SITE): sigmoid(
                ranking.bias + sum(w * e for w, e in zip(ranking.weights, evidence, strict=True))
            )
            for url, evidence in self.assess(body).links
        }

    def best(self, body):
        priorities = self.priorities(body)
        return max(priorities, key=priorities.get)
