"""`toolwright login`, with `oidc-provider` as the issuer and the example `remote` as the server."""

import json
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import jwt
import pytest

from processes import DEADLINE_SECONDS, LineProcess, binary


class Site:
    def __init__(self, url: str, issuer: LineProcess, home: Path) -> None:
        self.url, self.issuer, self.home = url, issuer, home

    def run(self, *arguments: str, status: int = 0) -> str:
        command = binary("toolwright", *arguments, "--url", self.url)
        ran = subprocess.run(
            command, capture_output=True, text=True, timeout=DEADLINE_SECONDS, check=False
        )
        assert ran.returncode == status, ran.stdout + ran.stderr
        return ran.stdout + ran.stderr

    def login(self, *options: str) -> None:
        """Fills in the issuer's forms at the address that the command prints."""
        command = binary("toolwright", "login", "--url", self.url, *options)
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        with LineProcess(command, subprocess.STDOUT) as login:
            assert "Sign in at" in login.read()
            page = browser.open(login.read().strip())
            for prompt in ("login", "consent"):
                [action] = re.findall(r'<form [^>]*action="([^"]+)"', page.read().decode())
                form = {"prompt": prompt, "login": "ann", "password": "any"}
                page = browser.open(action, urlencode(form).encode())
            assert b"Access is granted" in page.read()
            assert login.finish() == ["Signed in to remote.\n"]

    def token_file(self) -> Path:
        [file] = self.home.rglob("*.json")
        return file

    def wait_for_expiry(self) -> str:
        token = json.loads(self.token_file().read_text())["access_token"]
        expiry = jwt.decode(token, options={"verify_signature": False})["exp"]
        time.sleep(max(0, expiry + 1 - time.time()))
        return token

    def grants(self) -> list[str]:
        """What the issuer has done. This ends it."""
        self.issuer.child.terminate()
        lines = iter(lambda: self.issuer.lines.get(timeout=DEADLINE_SECONDS), "")
        return [line.strip() for line in lines]


@pytest.fixture
def site(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Site]:
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("BROWSER", "true")
    # Both servers must know this URL before they start.
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    url = f"http://{address}/mcp"
    script = str(Path(__file__).with_name("issuer.ts"))
    with LineProcess(["node", "--no-warnings", script, url]) as issuer:
        origin = issuer.read().strip()
        guard = ["--url", url, "--issuer", origin, "--keys", f"{origin}/jwks"]
        with LineProcess(
            binary("remote", "--listen", address, *guard), subprocess.STDOUT
        ) as server:
            server.read()
            yield Site(url, issuer, tmp_path)


def test_a_login_is_refreshed_until_the_logout(site: Site) -> None:
    assert "toolwright login --url" in site.run("list", status=4)
    assert "0 errors, 1 warning" in site.run("check", status=4)
    site.login()
    assert "ann" in site.run("call", "post", "text=Hello")

    # The issuer revokes everything if a refresh token is used twice.
    for _ in range(2):
        expired = site.wait_for_expiry()
        assert "Hello" in site.run("call", "read")
        assert expired not in site.token_file().read_text()

    file = site.token_file()
    assert site.run("logout") == "Signed out.\n"
    assert "toolwright login --url" in site.run("list", status=4)
    assert not file.exists()
    first, *refreshes, last = site.grants()
    assert (first, set(refreshes), last) == ("authorization_code", {"refresh_token"}, "revoked")


def test_a_further_scope_takes_another_login(site: Site) -> None:
    site.login()
    assert "board:admin" in site.run("call", "clear", status=3)
    site.login("--scope", "board:admin")
    site.run("call", "clear")
    assert "0 errors" in site.run("check")


def test_a_script_signs_in_as_itself(site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    login = ["login", "--client-credentials", "--client-id", "nightly"]
    monkeypatch.setenv("TOOLWRIGHT_CLIENT_SECRET", "wrong")
    assert "invalid_client" in site.run(*login, status=4)
    monkeypatch.setenv("TOOLWRIGHT_CLIENT_SECRET", "a secret: with + and %")
    site.run(*login)
    monkeypatch.delenv("TOOLWRIGHT_CLIENT_SECRET")
    expired = site.wait_for_expiry()
    assert "nightly" in site.run("call", "post", "text=Done")
    assert expired not in site.token_file().read_text()
