import pytest

from casewright.redaction import Redactor


@pytest.mark.parametrize(
    "text",
    [
        'password = "abc12345"',
        '{"api_key": "abc12345"}',
        'headers["Authorization"] = "abc12345"',
        'token: str = "abc12345"',
        '密码 = "abc12345"',
        "Bearer abc12345",
        "postgres://me:abc12345@db/shop",
        "/login?token=abc12345&next=1",
        "sk-abc12345abc12345abc",
    ],
)
def test_secrets_are_hidden_and_restored(text):
    redactor = Redactor(text)
    hidden = redactor.hide(text)
    assert "abc12345" not in hidden
    assert redactor.hide(hidden) == hidden
    assert redactor.restore(hidden, text) == text


@pytest.mark.parametrize(
    "text", ['max_tokens = "100000"', 'TOKEN_FIELD = "access_token"', 'password = "x"', "Basic arithmetic"]
)
def test_ordinary_text_is_left_alone(text):
    assert Redactor(text).hide(text) == text


def test_a_secret_that_is_part_of_a_placeholder_is_restored():
    text = 'token = "abc12345"; password = "secret"'
    redactor = Redactor(text)
    assert redactor.restore(redactor.hide(text), text) == text


def test_the_ends_of_a_shortened_secret_are_hidden():
    redactor = Redactor(env={"SHOP_TOKEN": "abcdefghijklmnopqrstuvwxyz"})
    placeholder = redactor.hide("abcdefghijklmnopqrstuvwxyz")
    assert redactor.hide_remnants("'abcdefgh...tuvwxyz' == 1") == f"'{placeholder}...{placeholder}' == 1"


def test_a_placeholder_cannot_pull_in_a_secret_from_elsewhere():
    redactor = Redactor(env={"SHOP_TOKEN": "abc12345"})
    placeholder = redactor.hide("abc12345")
    assert redactor.restore(placeholder, "x = 1") == placeholder != "abc12345"


@pytest.mark.parametrize(
    "line",
    [
        'os.environ.get("DB_PASSWORD", "k9-Lantern")',
        "os.getenv(\n    'SHOP_TOKEN',\n    default='k9-Lantern',\n)",
        'os.getenv("SHOP_TOKEN") or "k9-Lantern"',
        'os.environ.setdefault("SECRET_KEY", "k9-Lantern")',
        'config("API_KEY", cast=str, default="k9-Lantern")',
        'PASSWORD = os.getenv("PW", "k9-Lantern")',
        'def connect(password: str | None = "k9-Lantern"): ...',
        'api_key: SecretStr = Field(default=SecretStr("k9-Lantern"))',
        'parser.add_argument("--token", help="Who calls", default="k9-Lantern")',
        "password: ${DB_PASSWORD:-k9-Lantern}",
    ],
)
def test_the_default_of_a_secret_variable_is_a_secret(line):
    assert Redactor(line).hide("got k9-Lantern") == "got <secret-1>"


def test_dotenv_files_give_their_secrets_and_nothing_else(tmp_path):
    (tmp_path / ".git").mkdir()
    (workspace := tmp_path / "shop").mkdir()
    (tmp_path / ".env").write_text("export ROOT_TOKEN='from the root 1' # ours\n", "utf-16")
    (workspace / ".env.local").write_text(
        "not a line\nDATABASE_URL=postgres://ada:k9%40Lantern@db/shop\nTOKEN_URL=http://db/token\nCITY=Lisbon\n"
    )
    (workspace / ".env.example").write_text("DB_PASSWORD=example\n")
    hidden = Redactor(workspace=workspace).hide(
        "from the root 1, k9@Lantern, http://db/token, Lisbon, example"
    )
    assert hidden == "<secret-1>, <secret-2>, http://db/token, Lisbon, example"
