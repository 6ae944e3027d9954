"""A server with chosen quirks, as a step for the scripted vendor."""

import json
from dataclasses import dataclass, field

from respwire.testing import Reply

AT_ONCE = {"retry-after-ms": "1"}


def value_at(body, path):
    for name in path.split("."):
        body = body.get(name) if isinstance(body, dict) else None
    return body


@dataclass
class Quirky:
    """By default it follows the protocol on both wires."""

    wires: tuple = ("responses", "chat/completions")
    refuses: tuple = ()
    """Body paths."""
    demands: dict = field(default_factory=dict)
    """For a body path, a test that its value must pass."""
    limit_names: tuple = ("max_output_tokens", "max_tokens", "max_completion_tokens")
    schema_paths: tuple = ("text.format.schema", "response_format.json_schema.schema")
    admits_cut_offs: bool = True
    remembers: bool = True
    extra_usage: dict = field(default_factory=dict)
    beyond_total: int = 0
    complaint: str = "Unsupported parameter: {}"
    stored: dict = field(default_factory=dict)

    def __call__(self, request):
        body = request.json
        if request.path.removeprefix("/v1/") not in self.wires:
            return Reply.raw("404 page not found", status=404)
        wrong = [path for path in self.refuses if value_at(body, path) is not None]
        wrong += [path for path, test in self.demands.items() if not test(value_at(body, path))]
        if wrong:
            return Reply.error(400, self.complaint.replace("{}", wrong[0]))

        prompt = json.dumps(body.get("input") or body["messages"])
        if self.remembers:
            prompt = self.stored.get(body.get("previous_response_id"), "") + prompt
        response_id = f"resp_{len(self.stored)}"
        self.stored[response_id] = prompt

        words = ["word"] * 100 if "story" in prompt else ["OK"]
        if schema := next(filter(None, (value_at(body, path) for path in self.schema_paths)), None):
            words = [json.dumps({name: form.get("enum", ["x"])[0] for name, form in schema["properties"].items()})]
        limit = next((body[name] for name in self.limit_names if name in body), len(words))
        read, written = len(prompt.split()), min(limit, len(words))
        usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written + self.beyond_total}
        cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        fields = cut if limit < len(words) and self.admits_cut_offs else {}
        return Reply.text(" ".join(words[:limit]), id=response_id, usage=usage | self.extra_usage, **fields)
