"""The review queue through a real doccano, with two users.

doccano's requirements conflict with evertag's, so DOCCANO_ENV names an environment of its own:
pip install doccano==1.8.4 'numpy<2' 'marshmallow<4' 'setuptools<80'
"""

import os
import subprocess
from pathlib import Path

import pytest
import requests

from ner_core.corpus.records import Record, Span
from ner_core.formats.doccano import write_doccano
from ner_core.review.splits import read_splits
from ner_core.stages.config import LabelFiles

PASSWORD = "only-on-loopback"
RIGHT, WRONG, RARE = "商代铜鼎。", "汉代玉璧。", "𠮷字铜镜。"
SPURIOUS, UNREAD, DEV = "今日闭馆。", "唐代铜镜。", "宋代瓷碗。"


class User:
    def __init__(self, url, name):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.call("POST", "auth/login/", username=name, password=PASSWORD)
        self.session.headers["X-CSRFToken"] = self.session.cookies["csrftoken"]

    def call(self, method, path, **body):
        answer = self.session.request(method, f"{self.url}/v1/{path}", json=body or None)
        assert answer.ok, answer.text
        return answer.json() if answer.content else None

    def example(self, project, text):
        found = self.call("GET", f"{project}/examples?limit=100")["results"]
        return next(f"{project}/examples/{example['id']}" for example in found if example["text"] == text)

    def approve(self, project, text, spans=None):
        """`spans`, if given, replace those that this user sees."""
        example = self.example(project, text)
        if spans is not None:
            types = {kind["text"]: kind["id"] for kind in self.call("GET", f"{project}/span-types")}
            self.call("DELETE", f"{example}/spans")
            for start, end, label in spans:
                self.call("POST", f"{example}/spans", start_offset=start, end_offset=end, label=types[label])
        self.call("POST", f"{example}/states")


@pytest.fixture
def doccano(machine, tmp_path):
    """The address of a new doccano. Its own `webserver` command would listen on every interface."""
    if "DOCCANO_ENV" not in os.environ:
        pytest.skip("DOCCANO_ENV does not name an environment with doccano")
    home = Path(os.environ["DOCCANO_ENV"])
    variables = {
        "DOCCANO_HOME": str(tmp_path),
        "DATABASE_URL": f"sqlite:///{tmp_path}/db.sqlite3",
        "MEDIA_ROOT": str(tmp_path / "media"),
        "DJANGO_SETTINGS_MODULE": "config.settings.production",
        "STANDALONE": "True",
    }
    place = {"env": variables, "cwd": next(home.glob("lib/*/site-packages/backend"))}
    for command in (["init"], ["createuser", "--username", "admin", "--password", PASSWORD]):
        subprocess.run([home / "bin/doccano", *command], check=True, stdout=subprocess.DEVNULL, **place)
    address = f"127.0.0.1:{machine.free_port()}"
    machine.start("web", [home / "bin/gunicorn", "--bind", address, "--timeout", 0, "config.wsgi"], **place)
    machine.start("tasks", [home / "bin/doccano", "task", "--concurrency", 1], **place)
    machine.until(lambda: "Listening at" in machine.log("web"))
    return f"http://{address}"


def queue():
    def guessed(text, end, label):
        return Record(text, [Span(0, end, label, text[:end], 0.6)], {"evertag_split": "train", "domain": "news"})

    tasks = [Record(DEV, [], {"evertag_split": "dev", "domain": "news"}), guessed(RARE, 4, "CRN")]
    return "\n".join(write_doccano(tasks + [guessed(text, 2, "CRD") for text in (RIGHT, WRONG, SPURIOUS, UNREAD)]))


def test_two_users_correct_the_queue(doccano, machine, tmp_path):
    admin = User(doccano, "admin")
    member = admin.call("POST", "users/create", username="binh", password1=PASSWORD, password2=PASSWORD)["id"]
    role = next(role["id"] for role in admin.call("GET", "roles") if role["name"] == "annotator")
    binh = User(doccano, "binh")

    def finished(task):
        machine.until(lambda: admin.call("GET", f"tasks/status/{task['task_id']}")["ready"])
        return admin.call("GET", f"tasks/status/{task['task_id']}")["result"]

    def new_project(shared):
        kind = {"project_type": "SequenceLabeling", "resourcetype": "SequenceLabelingProject"}
        made = admin.call("POST", "projects", name="a", description="a", collaborative_annotation=shared, **kind)
        project = f"projects/{made['id']}"
        admin.call("POST", f"{project}/members", user=member, role=role)
        form = [("filepond", (None, "{}")), ("filepond", ("doccano.jsonl", queue().encode()))]
        upload = admin.session.post(f"{doccano}/v1/fp/process/", files=form).text
        task = admin.call("POST", f"{project}/upload", uploadIds=[upload], format="JSONL", task="SequenceLabeling")
        assert finished(task) == {"error": []}
        assert admin.call("GET", f"{project}/examples")["count"] == 6
        admin.call("POST", f"{project}/span-types", text="NO_ENTITY")
        return project

    def exported(project, only_approved):
        task = admin.call("POST", f"{project}/download", format="JSONL", exportApproved=only_approved)
        finished(task)
        file = tmp_path / f"{task['task_id']}.zip"
        file.write_bytes(admin.session.get(f"{doccano}/v1/{project}/download?taskId={task['task_id']}").content)
        splits = read_splits(LabelFiles(train=file), "zh")
        assert [(one.record.text, one.record.spans[0].text) for one in splits.dev] == [(DEV, "宋代")]
        return {one.record.text: [span.text for span in one.record.spans] for one in splits.train}

    shared = new_project(shared=True)
    admin.approve(shared, RIGHT)
    binh.approve(shared, RARE)
    binh.approve(shared, WRONG, [(2, 4, "CRN")])
    binh.approve(shared, SPURIOUS, [])
    binh.approve(shared, DEV, [(0, 2, "CRD")])
    assert exported(shared, True) == exported(shared, False)
    assert exported(shared, True) == {RIGHT: ["商代"], RARE: ["𠮷字铜镜"], WRONG: ["玉璧"], SPURIOUS: []}

    private = new_project(shared=False)
    assert binh.call("GET", f"{binh.example(private, RIGHT)}/spans") == []
    admin.approve(private, RIGHT)
    admin.approve(private, WRONG, [(2, 4, "CRN")])
    for text in (RIGHT, WRONG, UNREAD):
        binh.approve(private, text)
    binh.approve(private, RARE, [(3, 5, "CRN")])
    binh.approve(private, SPURIOUS, [(0, 1, "NO_ENTITY")])
    binh.approve(private, DEV, [(0, 2, "CRD")])
    corrections = {RARE: ["铜镜"], WRONG: ["玉璧"], SPURIOUS: []}
    assert exported(private, True) == corrections | {RIGHT: ["商代"]}
    assert exported(private, False) == corrections
