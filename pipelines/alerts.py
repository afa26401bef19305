"""The webhook that hears of a bad night."""

import logging
from collections.abc import Sequence

import requests

from ner_core.stages.findings import Finding
from pipelines.project import Project

_log = logging.getLogger("evertag")
_CHAT_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def send_alerts(project: Project, findings: Sequence[Finding]) -> None:
    """One POST a night, and none for a quiet one. A webhook that fails does not fail the night."""
    webhook, alerts = project.config.night.webhook, [found for found in findings if found.level != "notice"]
    if not (webhook and alerts):
        return
    # Chat services show `text`, where a quoted page must not become a link or a call to everyone.
    text = "\n".join([f"evertag project {project.folder.name}:", *map(str, alerts)]).translate(_CHAT_MARKUP)
    body = {"text": text, "findings": [found._asdict() for found in alerts]}
    try:
        with requests.post(str(webhook), json=body, timeout=10, stream=True) as response:
            response.raise_for_status()
    except requests.RequestException as error:
        # The address is a secret, and the error's own text quotes it.
        reason = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        _log.warning("The webhook could not be called: %s.", reason)
