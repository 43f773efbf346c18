import asyncio
import json
import warnings

import pytest

from tests.support.dependencies import require_dependency
from tests.support.web_client import ScriptedParticipant
from yomiato.study.study import load_study


class AppClient:
    """Calls the ASGI application in this process."""

    def __init__(self, directory, method="self-paced"):
        self._directory, self._method, self.loop = directory, method, asyncio.new_event_loop()
        self.service = None
        self.restart_service()

    def restart_service(self):
        from yomiato.web.server import create_app
        from yomiato.web.service import StudyService

        if self.service:
            self.service.close()
        self.study = load_study(self._directory)
        with warnings.catch_warnings(action="ignore"):
            self.service = StudyService(self.study, self._method)
        self._app = create_app(self.service)

    def send_request(self, method, path, body=b"", media_type="application/json"):
        scope = {
            "type": "http",
            "method": method,
            "path": path,
            "query_string": b"",
            "client": ("127.0.0.1", 1),
        }
        scope["headers"], messages = [(b"content-type", media_type.encode())], []

        async def receive():
            return {"type": "http.request", "body": body}

        async def send(message):
            messages.append(message)

        self.loop.run_until_complete(self._app(scope, receive, send))
        return messages[0]["status"], messages[1]["body"]

    def post_json(self, operation, body):
        return json.loads(self.send_request("POST", f"/api/{operation}", json.dumps(body).encode())[1])

    def create_participant(self, value, source="id"):
        return ScriptedParticipant(value, self.service.configuration["consent"]["hash"], source)

    def start_session(self, value, source="id"):
        participant = self.create_participant(value, source)
        return participant, self.post_json("start", participant.build_start())

    def play_steps(self, participant, reply, until_screen=False, **conditions):
        """Submit results to the end or, with `until_screen`, until a screen is pending. Return the last reply."""
        while "step" in reply and not (until_screen and reply["step"]["onset_index"]):
            reply = self.post_json("result", participant.build_result(reply["step"], **conditions))
        return reply


@pytest.fixture
def open_client():
    require_dependency("starlette")
    clients = []

    def create_client(study, method="self-paced"):
        clients.append(AppClient(study.directory, method))
        return clients[-1]

    yield create_client
    for client in clients:
        client.service.close()
        client.loop.close()
