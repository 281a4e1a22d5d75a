import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# The tests already run on every core.
os.environ.setdefault("MELGUI_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
pytest.register_assert_rewrite("tests.helpers")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test touches the user's preferences, logs or studies."""
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home" / name))


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    from melgui.demo import demo_files

    folder = tmp_path_factory.mktemp("demo")
    for file in demo_files():
        (folder / file.source.name).write_bytes(file.source.data)
    return folder


@pytest.fixture
def melgui(capsys, qapp):
    """Runs the command line. Gives its JSON, or with `status=2` its message."""
    import json

    from melgui.cli import main

    def run(*arguments, status=0):
        assert main([*map(str, arguments), "--json"]) == status, capsys.readouterr().err
        said = capsys.readouterr()
        return said.err if status else json.loads(said.out)

    return run
