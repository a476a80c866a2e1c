"""Writes a simulated Mac's answers several times faster than plistlib does."""

from base64 import b64encode
from html import escape
from typing import Any


def _xml(value: Any) -> str:
    kind = type(value)
    if kind is int:
        return f"<integer>{value}</integer>"
    if kind is str:
        return f"<string>{escape(value)}</string>"
    if kind is dict:
        return f"<dict>{''.join([f'<key>{k}</key>{_xml(v)}' for k, v in value.items()])}</dict>"
    if kind is float:
        return f"<real>{value}</real>"
    if kind is bytes:
        return f"<data>{b64encode(value).decode()}</data>"
    if kind is bool:
        return "<true/>" if value else "<false/>"
    return f"<array>{''.join([_xml(item) for item in value])}</array>"


def answer_quickly(mac: Any) -> None:
    """Also leaves it to the driver to deny what only root may read, whoever runs the test."""
    answers: dict[str, object] = {}

    def respond(query: str, value: object) -> None:
        if answers.get(query) != value:
            answers[query] = value
            mac.tree.write(f"/mac-answers/{query}.plist", f"<plist>{_xml(value)}</plist>")

    mac.respond = mac._respond_to_root = respond
