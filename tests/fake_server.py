"""An OpenAI-compatible server on loopback that can be told to misbehave."""

import email.utils
import hashlib
import json
import random
import re
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdef"
PASSWORD = "password-of-the-proxy"  # for an address that holds one
TRAITS = ("dodge", "collector", "aggression", "skill")
RATIONALE = "<script>alert(1)</script> {braces} '; DROP TABLE runs; -- \x1b[31m"


def completion(content, finish="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish}
    return {"choices": [choice], "usage": {"prompt_tokens": 4000, "completion_tokens": 50}}


def failure(status, message, code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def _scores(**changes):
    return json.dumps({**dict.fromkeys(TRAITS, 0.123), **changes})


def _wait(header):
    return failure(429, "slow down", **{"Retry-After": header})


# None of these holds an answer.
FAULTS = {
    "null": lambda: (200, completion(None), {}),
    "length": lambda: (200, completion(_scores(), "length"), {}),
    "refusal": lambda: (200, completion(_scores(), refusal="No."), {}),
    "missing": lambda: (200, completion('{"dodge": 0.123}'), {}),
    "nan": lambda: (200, completion(_scores(skill=float("nan"))), {}),
    "range": lambda: (200, completion(_scores(skill=7)), {}),
    "only thought": lambda: (200, completion(f"<think>{_scores()}</think>Hmm."), {}),
    "error body": lambda: failure(200, "upstream failed"),
    "no choices": lambda: (200, {"choices": []}, {}),
    "html": lambda: (502, "<html>Bad gateway</html>", {}),
    "hang-up": lambda: None,
    "wait integer": lambda: _wait("0"),
    "wait fraction": lambda: _wait("0.05"),
    "wait date": lambda: _wait(email.utils.formatdate(time.time() + 1, usegmt=True)),
    "wait nonsense": lambda: _wait("soon"),
}
# These do, awkwardly.
QUIRKS = {
    "fenced": lambda text: completion(f"Here you go:\n```json\n{text}\n```"),
    "thought": lambda text: completion(f"<think>{{maybe}} {_scores()}</think>\n{text}"),
    "no usage": lambda text: {"choices": completion(text)["choices"]},
}


def _counted(response, raw):
    """The usual count of tokens would pass for a cut, if the prompt is long."""
    usage = response and isinstance(response[1], dict) and response[1].get("usage")
    if usage and usage.get("prompt_tokens") == 4000:
        usage["prompt_tokens"] = max(4000, len(raw) // 3)
    return response


def _as_response(reply):
    (choice,), usage = reply["choices"], reply["usage"]
    part = {"type": "output_text", "text": choice["message"]["content"], "annotations": []}
    if refusal := choice["message"].get("refusal"):
        part = {"type": "refusal", "refusal": refusal}
    is_cut = choice["finish_reason"] == "length"
    thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": _scores()}]}
    return {
        "object": "response",
        "status": "incomplete" if is_cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
        "error": None,
        "output": [thought, {"type": "message", "role": "assistant", "content": [part]}],
        "usage": {
            "input_tokens": usage["prompt_tokens"],
            "output_tokens": usage["completion_tokens"],
        },
    }


def prompt_of(body):
    return hashlib.sha256(body["messages"][-1]["content"].encode()).hexdigest()


class FakeServer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock, self.rng = threading.RLock(), random.Random(0)
        self.misbehaviour, self.latency = 0.0, 0.0
        self.intercept = lambda body: None  # may return (status, body, headers)
        self.spoil_batch = lambda lines: (lines, "completed")
        self.hold_batches, self.drop_next_batch_reply = False, False
        self.received, self.bodies, self.served = 0, [], defaultdict(list)
        self.files, self.batches = {}, {}
        self.file_states = ["processed"]  # each poll moves a file on, until the last

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # clients are killed on purpose

    def chat(self, body):
        with self.lock:
            self.received += 1
            self.bodies = [*self.bodies[-49:], body]
            if special := self.intercept(body):
                return special
            misbehave = self.rng.random() < self.misbehaviour
            trouble = self.rng.choice([*FAULTS, *QUIRKS]) if misbehave else None
            if trouble in FAULTS:
                return FAULTS[trouble]()
            scores = {trait: round(self.rng.random(), 2) for trait in TRAITS}
            if orbs := re.findall(
                r"spawned (\d+), orbs picked (\d+)", body["messages"][-1]["content"]
            ):
                share = int(orbs[-1][1]) / max(int(orbs[-1][0]), 1)
                scores["collector"] = round(0.95 * share + 0.05 * self.rng.random(), 2)
            self.served[prompt_of(body)].append(scores)
        time.sleep(self.latency)
        text = json.dumps({**scores, "rationale": RATIONALE})
        return 200, QUIRKS.get(trouble, completion)(text), {}

    def embed(self, body):
        self.received += 1
        data = [
            {"index": i, "embedding": [text.count(word) for word in ("front", "back", "chose use")]}
            for i, text in enumerate(body["input"])
        ]
        return 200, {"data": data[::-1], "usage": {"prompt_tokens": 9000}}, {}

    def result_line(self, line):
        call = json.loads(line)
        answer = {"/v1/embeddings": self.embed, "/v1/responses": self.responses}.get(
            call["url"], self.chat
        )
        status, body, _ = _counted(answer(call["body"]), line)
        response = {"status_code": status, "body": body}
        return {"id": f"r{self.received}", "custom_id": call["custom_id"], "response": response}

    def store(self, text):
        self.files[file_id := f"file-{len(self.files)}"] = text
        return file_id

    def file(self, file_id):
        status = self.file_states[0]
        return 200, {"id": file_id, "status": status, "status_details": "Line 1 is wrong"}, {}

    def responses(self, body):
        """Answers as `chat` does, in the form of the Responses API."""
        status, reply, headers = self.chat(body | {"messages": body["input"]})
        return status, _as_response(reply) if status == 200 else reply, headers

    def create_batch(self, body):
        calls = self.files[body["input_file_id"]].splitlines()
        if self.file_states[0] != "processed":
            return failure(400, "The file is not processed yet")
        if sum(len(json.loads(call)["body"].get("input", "1")) for call in calls) > 50_000:
            return failure(400, "A batch takes at most 50,000 inputs")
        lines = [self.result_line(call) for call in calls]
        self.rng.shuffle(lines)
        lines, status = self.spoil_batch(lines)
        batch = {"id": f"batch-{len(self.batches)}", "status": status, **body}
        for name, good in (("output_file_id", True), ("error_file_id", False)):
            part = [x for x in lines if ((x["response"] or {}).get("status_code") == 200) == good]
            batch[name] = self.store("\n".join(map(json.dumps, part))) if part else None
        self.batches[batch["id"]] = batch
        dropped, self.drop_next_batch_reply = self.drop_next_batch_reply, False
        return None if dropped else (200, batch, {})

    def respond(self, method, path, raw):
        self.last_path = path
        match method, path.partition("?")[0].strip("/").split("/")[1:]:
            case "POST", ["chat", "completions"]:
                return _counted(self.chat(json.loads(raw)), raw)
            case "POST", ["responses"]:
                return self.responses(json.loads(raw))
            case "POST", ["embeddings"]:
                return self.embed(json.loads(raw))
            case "GET", ["models"]:
                return 200, {"data": [{"id": "fake"}, {"id": "local:latest"}]}, {}
            case "POST", ["files"]:
                lines = re.findall(r'^\{"custom_id".*', raw.decode(), re.MULTILINE)
                return self.file(self.store("\n".join(lines)))
            case "GET", ["files", file_id]:
                self.file_states = self.file_states[1:] or self.file_states
                return self.file(file_id)
            case "POST", ["batches"]:
                return self.create_batch(json.loads(raw))
            case "GET", ["batches"]:
                return 200, {"data": list(self.batches.values()), "has_more": False}, {}
            case "GET", ["batches", batch_id]:
                held = {"status": "in_progress"} if self.hold_batches else {}
                return 200, self.batches[batch_id] | held, {}
            case "GET", ["files", file_id, "content"]:
                return 200, self.files[file_id], {}
        return failure(404, "Not found")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.last_authorization = self.headers.get("Authorization")
        response = self.server.respond(self.command, self.path, raw)
        if response is None:
            self.close_connection = True
            return
        status, body, headers = response
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        sizes = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (sizes | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass
