"""`new`, `dev` and `pack` with the real Cargo, before the official clients and validators."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import jsonschema
import pytest

from processes import DEADLINE_SECONDS, LineProcess, binary

ROOT, BIN = Path(os.environ["ROOT"]), Path(os.environ["BIN"])

WAVE = """
/// Wave.
#[tool(read_only)]
async fn wave() -> String {
    "👋".into()
}
"""


def run(*command: str | Path, cwd: Path = ROOT, **options) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True, **options)


@pytest.fixture(scope="module")
def projects(tmp_path_factory) -> Path:
    """A folder whose packages share the workspace's compiled crates. Release is not optimized."""
    folder = tmp_path_factory.mktemp("我的 projects")
    (folder / ".cargo").mkdir()
    (folder / ".cargo/config.toml").write_text(f"""
        build = {{ build-dir = "{BIN.parent}", incremental = false }}
        profile.dev = {{ debug = "line-tables-only", package."*".debug = false }}
        profile.release.opt-level = 0
    """)
    return folder


def new(projects: Path, name: str, *options: str) -> Path:
    run(*binary("toolwright", "new", name, "--path", ROOT, *options), cwd=projects)
    shutil.copy(ROOT / "Cargo.lock", projects / name)
    return projects / name


def unpacked(out: Path, folder: Path, **settings: str) -> list[str]:
    """Validates what `pack` has written, and gives the command that a host makes of it."""
    [bundle] = out.glob("*.mcpb")
    entry = json.loads((out / "server.json").read_text())
    jsonschema.validate(
        entry, json.loads(Path(os.environ["TOOLS"], "server.schema.json").read_text())
    )
    assert entry["packages"][0]["fileSha256"] == hashlib.sha256(bundle.read_bytes()).hexdigest()

    run("mcpb", "unpack", bundle, folder)
    run("mcpb", "validate", folder / "manifest.json")
    resolve = """
        import { getMcpConfigForManifest as resolve } from "@anthropic-ai/mcpb";
        console.log(JSON.stringify(await resolve(JSON.parse(process.argv[1]))));
    """
    given = {
        "manifest": json.loads((folder / "manifest.json").read_text()),
        "extensionPath": str(folder),
        "userConfig": settings,
    }
    hosts = Path(os.environ["TOOLS"], "hosts")
    launch = json.loads(
        run("node", "--input-type=module", "-e", resolve, json.dumps(given), cwd=hosts)
    )
    assert "${" not in json.dumps(launch)
    assert settings.items() <= launch["env"].items()
    return [launch["command"], *launch["args"]]


def call(server: list[str], *words: str) -> str:
    return run(*binary("toolwright", "call", *words, "--", *server)).strip()


def test_the_manual_leads_from_new_to_a_bundle(projects, tmp_path):
    page = (ROOT / "docs/shipping.md").read_text()
    script = []
    for language, block in re.findall(r"```(sh|toml)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            script += block.replace("~/toolwright", str(ROOT)).splitlines()
        elif block.startswith("[package]\n"):
            script += [f"sed -i '1a {line}' Cargo.toml" for line in block.splitlines()[1:]]
        else:
            script.append(f"cat >>Cargo.toml <<'END'\n\n{block}END")
    script.insert(script.index("cd hello") + 1, f"cp '{ROOT}/Cargo.lock' .")
    home = {
        name: os.environ.get(name, Path.home() / usual)
        for name, usual in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")]
    }
    env = (
        os.environ
        | home
        | {"HOME": tmp_path, "CLAUDE_CONFIG_DIR": tmp_path, "PATH": f"{BIN}:{os.environ['PATH']}"}
    )
    shell = subprocess.run(
        ["bash", "-exc", "\n".join(script)],
        check=False,
        cwd=projects,
        env=env,
        text=True,
        capture_output=True,
    )
    assert shell.returncode == 0 and "warning:" not in shell.stderr, shell.stderr
    assert "Hello, Ada!" in shell.stdout

    server = unpacked(projects / "hello/target/pack", tmp_path / "bundle", API_KEY="a key")
    assert call(server, "greet", "name=杭州") == "Hello, 杭州!"
    assert json.loads((tmp_path / ".claude.json").read_text()) == {"mcpServers": {}}


@pytest.mark.parametrize("name, options", [("plain", []), ("web", ["--http"])])
def test_a_fresh_package_describes_itself_and_packs(name, options, projects, tmp_path):
    package = new(projects, name, *options)
    run(*binary("toolwright", "pack", "--profile", "dev"), cwd=package)
    server = unpacked(package / "target/pack", tmp_path)
    assert call(server, "greet", "name=Ada") == "Hello, Ada!"
    assert run(server[0], "--version") == f"{name} 0.1.0\n"
    assert run(server[0], "--help").startswith("An MCP server that greets people")
    assert (tmp_path / "README.md").read_text().startswith(f"# {name}\n")
    run("cargo", "fmt", "--check", cwd=package)
    run("cargo", "package", "--allow-dirty", "--no-verify", cwd=package)

    if options:
        with LineProcess([server[0], "--listen", "127.0.0.1:0"], subprocess.STDOUT) as serving:
            url = serving.read().split()[-1]
            assert "Hello, Ada!" in run(
                *binary("toolwright", "call", "greet", "name=Ada", "--url", url)
            )


def test_the_bundle_of_weather_answers(tmp_path):
    # Built by itself, it would replace the workspace's program, so it gets a target folder of its own.
    env = os.environ | {"CARGO_BUILD_BUILD_DIR": BIN.parent, "CARGO_TARGET_DIR": tmp_path}
    run(*binary("toolwright", "pack", "--package", "weather", "--profile", "dev"), env=env)
    server = unpacked(tmp_path / "pack", tmp_path / "bundle")
    assert "杭州" in call(server, "forecast", "city=杭州", "day=today")


@pytest.fixture(scope="module")
def edited(projects) -> tuple[Path, str]:
    source = new(projects, "edited") / "src/main.rs"
    return source, source.read_text()


def test_a_saved_tool_appears_and_a_syntax_error_breaks_nothing(edited, connect, tmp_path):
    (source, text), log = edited, tmp_path / "log"
    source.write_text(text)
    run("cargo", "build", "--quiet", cwd=source.parent)
    dev = binary("toolwright", "dev", "--directory", source.parents[1], "--startup-wait", "50")
    client = connect(["sh", "-c", 'exec "$@" 2>"$0"', str(log), *dev])
    if client.is_stateless:
        client.order("follow", uri="note://none")
    assert client.tools() == ["greet"]

    source.write_text(text.replace(".tool(greet)", ".tool(greet).tool(wave)") + WAVE)
    client.next_event("toolsChanged")
    assert client.tools() == ["greet", "wave"]
    assert client.text("wave") == "👋"

    source.write_text(text + "fn broken( {")
    deadline = time.monotonic() + DEADLINE_SECONDS
    while "the old server keeps running" not in log.read_text():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.05)
    assert "unclosed delimiter" in log.read_text()
    assert client.text("wave") == "👋"
    assert client.text("greet", {"name": "Ada"}) == "Hello, Ada!"
