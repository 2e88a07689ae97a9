"""The application. A real one would give what it looks up to a model."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def answer(question: str) -> str:
    known = json.loads(Path(__file__).with_name("answers.json").read_text("utf-8"))
    return next((text for topic, text in known.items() if topic in question.lower()), "Please call us.")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"reply": {"text": answer(asked["question"])}}).encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass


ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever()
