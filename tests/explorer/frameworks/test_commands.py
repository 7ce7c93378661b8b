from pathlib import Path


def test_a_click_command_gets_a_file_with_the_keys_that_it_reads(search):
    source = """
        import csv, click

        @click.command()
        @click.argument("source", type=click.File())
        @click.option("--output")
        def total(source, output):
            amount = sum(float(row["price"]) for row in csv.DictReader(source))
            if output:
                with open(output, "w") as file:
                    file.write(f"{amount}")
            else:
                click.echo(amount)
    """
    found = search({"bill.py": source})
    assert found.has(r"write('data.csv', 'price\n2.5\n10\n')", r"assert result.output == '12.5\n'")
    assert found.title_of("Path('out.txt').read_text('utf-8') == '12.5'") == "total with output writes file"
    assert not Path("out.txt").exists()


def test_typer_commands_follow_each_other_and_keep_out_of_the_home_folder(search):
    source = """
        from pathlib import Path
        import typer

        app, STORE = typer.Typer(), Path.home() / ".notes"

        @app.command()
        def add(text: str):
            STORE.write_text(text)

        @app.command()
        def show():
            if STORE.exists():
                print(STORE.read_text())
    """
    found = search({"notes.py": source})
    assert found.title_of(r"result.output == 'Some text\n'") == "show after add succeeds"
    assert "monkeypatch.setattr('notes.STORE', tmp_path / '.notes')" in found.definitions["runner"]


def test_argparse_gives_its_subcommands_and_a_bound_is_found(search):
    source = """
        import argparse, sys

        def main():
            parser = argparse.ArgumentParser()
            parser.add_subparsers(dest="command", required=True).add_parser("order").add_argument("n", type=int)
            if parser.parse_args().n > 37:
                sys.exit("too many pieces")
            sys.stdout.buffer.write(b"ordered")
    """
    found = search({"shop.py": source})
    assert found.has("run('order', '38')", "exit_code == 1", r"result.output == 'too many pieces\n'")
    assert found.has("result.output == 'ordered'")


def test_a_command_that_is_tied_to_a_file_of_the_user_gives_no_test(search):
    source = """
        import pathlib, click

        LEDGER = pathlib.Path("ledger.txt").absolute()

        @click.command()
        def show():
            click.echo(LEDGER.read_text())
    """
    found = search({"books.py": source, "ledger.txt": "owed: 7"})
    assert not found.tests
    assert "your own ledger.txt" in found.obstacles["show"]["cause"]
