"""Small pages, and a scorer to read them with."""

import json
from collections import defaultdict
from functools import cache

from t2s_project.config.spec import TopicSpec
from t2s_project.knowledge.load import load_knowledge
from t2s_project.page.parse import parse_page
from t2s_project.scoring.logistic import sigmoid
from t2s_project.scoring.scorer import CrawlScorer, link_ranking
from t2s_project.scoring.topic.compile import compile_topic
from t2s_project.scoring.weights import log_odds

SITE = "http://example.org"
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
    """A scorer with its analyzer, fed with text."""

    def __init__(self, topic, knowledge=None, learned=b"", **options):
        self.topic = topic_of(topic, knowledge, **options) if isinstance(topic, str) else topic
        self.analyzer = self.topic.analyzer(knowledge or shipped())
        self.scorer = CrawlScorer(self.topic, self.analyzer, learned)

    def terms(self, body, title=""):
        return self.analyzer.page_terms(page(body, title))

    def sketch(self, body, title=""):
        return self.scorer.model.sketch(self.terms(body, title), title, body)

    def assess(self, body, title="", arrival=(), url=f"{SITE}/", **options):
        document = page(body, title, url)
        return self.scorer.assess(document, self.analyzer.page_terms(document), arrival, **options)

    def relevance(self, body, title=""):
        return self.assess(body, title).relevance

    def keeps(self, body, title=""):
        return self.assess(body, title).on_topic

    def learn(self, bodies, arrival=()):
        return self.scorer.learn([self.assess(body, arrival=arrival).sample for body in bodies])

    def priorities(self, body, url=f"{SITE}/"):
        """By path, from the links' own features; the frontier adds what it knows."""
        weights = json.loads(link_ranking(self.topic.spec))["weights"]
        return {
            url.removeprefix(SITE): sigmoid(log_odds(weights, defaultdict(float, link._asdict())))
            for url, link in self.assess(body, url=url).links
        }

    def best(self, body, url=f"{SITE}/"):
        priorities = self.priorities(body, url)
        return max(priorities, key=priorities.get)
