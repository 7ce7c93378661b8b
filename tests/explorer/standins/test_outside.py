"""Servers, programs, files and the environment."""

import pytest


@pytest.mark.parametrize(
    ("library", "fetch"),
    [
        ("urllib.request", "json.load(urllib.request.urlopen(url))"),
        pytest.param("requests", "requests.get(url).json()", marks=pytest.mark.slow),
        pytest.param("httpx", "httpx.get(url).json()", marks=pytest.mark.slow),
    ],
)
def test_a_reply_holds_what_the_code_reads_and_the_request_is_asserted(found, library, fetch):
    source = f"""
        import json, {library}

        def doubled(item: str) -> int:
            url = "https://shop.example/stock/" + item
            return 2 * int({fetch}["stock"]["count"])
    """
    found(source, "doubled('pen')", tries=40).one_with(
        "web.answer(200", "{'stock': {'count': ", "assert web.sent == ['GET https://shop.example/stock/pen']"
    )


def test_a_program_succeeds_and_fails_and_its_command_is_asserted(found):
    source = """
        import subprocess

        def branch() -> str:
            done = subprocess.run(["git", "branch"], capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError("no repository")
            return done.stdout.strip()
    """
    tests = found(source, "branch()", tries=40)
    tests.one_with("assert branch() == ", "assert programs.commands == [['git', 'branch']]")
    tests.one_with("returncode=1", "pytest.raises(RuntimeError")


def test_a_file_of_the_machine_gets_the_lines_that_the_code_looks_for(found):
    source = """
        def servers():
            with open("/etc/resolv.conf") as file:
                return [line.split()[1] for line in file if line.startswith("nameserver")]
    """
    found(source, "servers()", tries=60).one_with("mock_open(read_data='nameserver", "servers() == ['")


def test_a_variable_that_the_code_needs_is_set(found):
    source = """
        import os

        def region() -> str:
            return os.environ["SHOP_REGION"].upper()
    """
    found(source, "region()").one_with("monkeypatch.setenv('SHOP_REGION', ", "assert region() == ")


def test_a_relative_file_is_written_in_a_temporary_folder_and_asserted(found):
    source = """
        from pathlib import Path

        def save(text: str) -> None:
            Path("notes.txt").write_text(text.upper())
    """
    found(source, "save('pen')").one_with(
        "monkeypatch.chdir(tmp_path)", "assert (tmp_path / 'notes.txt').read_text(encoding='utf-8') == 'PEN'"
    )


def test_a_connection_is_replaced_where_the_module_makes_it(found):
    source = """
        import smtplib

        def notify(to: str) -> None:
            with smtplib.SMTP("127.0.0.1", 1) as server:
                server.sendmail("shop@example.com", [to], "Hello")
    """
    found(source, "notify('ann@example.com')").one_with(
        "create_autospec(smtplib.SMTP)", "sendmail", "('shop@example.com', ['ann@example.com'], 'Hello')"
    )
