"""A stand-in for an OpenAI-compatible server, after the published chat completions API."""

import json
import re

from tests.support.web import Answer

PATH = "/v1/chat/completions"
_JSON = {"Content-Type": "application/json"}


def completion(content, finish_reason="stop", **more):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **more}}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m"}
    body |= {"choices": [choice | {"finish_reason": finish_reason}], "usage": {"total_tokens": 9}}
    return Answer(json.dumps(body), headers=_JSON)


def error(status, message, code=None, **headers):
    body = {"error": {"message": message, "type": "invalid_request_error", "code": code}}
    return Answer(json.dumps(body), status, _JSON | headers)


def page_in(hit):
    """The page that a request asks about; None if it asks for a description."""
    found = re.search(r"^Page: (.*)$", json.loads(hit.body)["messages"][-1]["content"], re.M)
    return json.loads(found[1]) if found else None


def judge(verdict, description="", key=None):
    """A handler for `PATH`. `verdict` takes the page."""

    def answer(hit):
        request = json.loads(hit.body)
        if key and hit.headers.get("Authorization") != f"Bearer {key}":
            given = hit.headers.get("Authorization")
            return error(401, f"Incorrect API key provided: {given}", "invalid_api_key")
        if hit.method != "POST" or not (request.get("model") and request.get("messages")):
            return error(400, "you must provide a model parameter")
        if (page := page_in(hit)) is None:
            return completion(description)
        return completion("Yes." if verdict(page) else "No")

    return answer
