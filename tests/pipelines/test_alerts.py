"""Every request goes to a loopback stand-in, which answers as each service's documentation says."""

import email.policy
import io
import json
import logging
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import StreamRequestHandler, TCPServer
from urllib.parse import urlsplit

import pytest
from pydantic import TypeAdapter, ValidationError
from requests.adapters import HTTPAdapter

from ner_core.stages.findings import Finding
from pipelines.alerts import AlertAddress, send_alerts

SECRET = "a1b2c3secret"
ERROR = Finding("error", "relics", "relics/pages[news]", '铜鼎 <at user_id="all"></at> <!channel>')
NOTICE = Finding("notice", "relics", "relics/candidate", "Refused.")
CHATS = {
    "feishu": f"https://open.feishu.cn/open-apis/bot/v2/hook/{SECRET}",
    "lark": f"https://open.larksuite.com/open-apis/bot/v2/hook/{SECRET}",
    "dingtalk": f"https://oapi.dingtalk.com/robot/send?access_token={SECRET}",
    "wecom": f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={SECRET}",
    "apprise's own": f"dingtalk://{SECRET}",
}
SLACK = f"https://hooks.slack.com/services/T0/B0/{SECRET}"
PLAIN = f"https://hooks.example/{SECRET}"


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.logins.add(self.headers["Authorization"])
        status, answer = self.server.answers.pop(0) if self.server.answers else self.take(body)
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def take(self, body):
        host = self.headers["Host"]
        if host.startswith("open."):
            text, key = body.get("msg_type") == "text" and body["content"]["text"], "code"
        elif host.endswith(("dingtalk.com", "qq.com")):
            text, key = body.get("msgtype") == "text" and body["text"]["content"], "errcode"
        else:
            text, key = body["text"], "code"
        if not text or (host.endswith("qq.com") and len(text.encode()) > 2048):
            return 200, {key: 40058}
        self.server.taken.append((self.path, text, body))
        return 200, {key: 0}

    def log_message(self, *args):
        pass


@pytest.fixture
def stand_in(monkeypatch):
    send = HTTPAdapter.send

    def to_loopback(adapter, request, **options):
        request = request.copy()
        request.headers["Host"] = urlsplit(request.url).hostname
        request.url = f"http://127.0.0.1:{server.server_port}{request.path_url}"
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", to_loopback)
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.taken, server.answers, server.logins = [], [], set()
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


def send(address, findings=(ERROR, NOTICE)):
    return send_alerts(TypeAdapter(AlertAddress).validate_python(address), "evertag project museum", findings)


@pytest.mark.parametrize("address", [*CHATS.values(), SLACK], ids=[*CHATS, "slack"])
def test_each_chat_service_takes_a_long_message_as_text(stand_in, address, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert send(address, [ERROR, NOTICE] * 500) is None
    ((path, text, _),) = stand_in.taken
    assert SECRET in path and text.startswith("evertag project museum") and "relics/pages[news]: 铜鼎" in text
    assert "<" not in text and "Refused" not in text
    assert stand_in.logins == {None}


def test_a_plain_address_gets_the_documented_json_even_after_it_has_moved(stand_in):
    stand_in.answers = [(301, ""), (308, "")]
    assert send(PLAIN, [ERROR._replace(message="a < b"), NOTICE]) is None
    ((path, _, body),) = stand_in.taken
    assert path == "/moved"
    assert body == {
        "text": "evertag project museum:\nrelics/pages[news]: a &lt; b",
        "findings": [{"level": "error", "track": "relics", "place": "relics/pages[news]", "message": "a < b"}],
    }


@pytest.mark.parametrize("address", [*CHATS.values(), PLAIN], ids=[*CHATS, "plain"])
@pytest.mark.parametrize("answer", [(200, {"code": 19024, "errcode": 19024}), (302, ""), (500, SECRET)])
def test_a_refusal_is_told_without_the_secret(stand_in, address, answer, monkeypatch):
    log = io.StringIO()
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    stand_in.answers = [answer]
    reason = send(address)
    assert reason and SECRET not in reason + log.getvalue()
    assert answer[0] != 200 or "19024" in reason


class MailServer(StreamRequestHandler):
    """As much of RFC 5321 as one message needs."""

    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb, answer = line[:4].upper(), b"250 ok"
            if verb == b"RCPT" and b"<owner@" not in line:
                answer = b"550 no such mailbox"
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.taken.append(email.message_from_bytes(content, policy=email.policy.default))
            self.wfile.write(answer + b"\r\n")


def test_mail_arrives_as_plain_text_and_a_refusal_is_told():
    with TCPServer(("127.0.0.1", 0), MailServer) as server:
        server.taken = []
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        address = f"mailto://127.0.0.1:{server.server_address[1]}?from=night@museum.example&to=%s@museum.example"
        reasons = [send(address % name) for name in ("owner", SECRET)]
        server.shutdown()
    (mail,) = server.taken
    assert (mail["To"], mail["Subject"]) == ("owner@museum.example", "evertag project museum")
    assert mail.get_content_type() == "text/plain"
    assert "relics/pages[news]: 铜鼎" in mail.get_content() and "Refused" not in mail.get_content()
    assert reasons[0] is None and "did not take the message" in reasons[1] and SECRET not in reasons[1]
    assert "did not take the message" in send(address % "owner")


def test_other_faults_are_told_too(stand_in):
    stand_in.answers = [(301, "")] * 6
    assert send(PLAIN) == "over 5 redirects"
    assert send(f"nosuch://{SECRET}") == "apprise cannot read this nosuch:// address"
    stand_in.shutdown()
    stand_in.server_close()
    assert (send(PLAIN), SECRET in send(CHATS["lark"])) == ("ConnectionError", False)


@pytest.mark.parametrize("address", ["hooks.example/a", "htps://hooks.example/a", "https://", "https://[", ""])
def test_a_mistyped_address_is_refused_with_the_config(address):
    with pytest.raises(ValidationError):
        TypeAdapter(AlertAddress).validate_python(address)


def test_a_quiet_night_does_not_load_apprise():
    code = (
        "import sys, pipelines.alerts as a; a.send_alerts('json://127.0.0.1', '', []); exit('apprise' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
