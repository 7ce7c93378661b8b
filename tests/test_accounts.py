import json
from pathlib import Path

import pytest

from casewright.accounts import Accounts
from casewright.errors import InputError
from casewright.history.arguments import restored, storable
from casewright.options import GenerateOptions
from casewright.profiles import with_profile
from casewright.reading.actors import account_for, accounts_in, states_of, usual_account
from casewright.settings import Settings

PROFILE = """
[tool.casewright.profiles.staging]
base_url = "http://localhost:1"
accounts = { ada = "env:ADA_SECRET", "admin:root" = "pw-of-root" }
variables = { shop = 7, key = "env:SHOP_KEY" }
"""


def accounts(given, **env):
    return Accounts(GenerateOptions(accounts=given, env=env))


def test_each_form_of_account_has_a_variable_of_its_own():
    given = {"a.b": "x=1", "a-b": "password:env", "ci": "token:env:CI_KEY", "editor, 编辑:张三": "token:t"}
    read = accounts(given, CI_KEY="k")
    assert read.environment == {
        "A_B_PASSWORD": "x=1",
        "A_B_2_PASSWORD": "env",
        "CI_KEY": "k",
        "ACCOUNT_4_TOKEN": "t",
    }
    assert read.described() == "a.b, a-b, ci, 张三 (editor, 编辑)"


def test_an_account_with_both_has_its_token_for_an_api_and_its_password_for_a_screen():
    options = GenerateOptions(accounts={"ada.token": "t-1", "editor:ada": "p-1"})
    [on_screen], [for_api] = Accounts(options), Accounts(options, for_api=True)
    assert (on_screen.kind, on_screen.secret) == ("password", "p-1")
    assert (for_api.kind, for_api.secret, str(for_api)) == ("token", "t-1", "ada (editor)")
    assert Accounts(options).environment == {"ADA_PASSWORD": "p-1", "ADA_TOKEN": "t-1"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"ada.token": "t"}, "ada has none"),
        ({"ada": "env:NOT_SET"}, "NOT_SET, for the password of ada, is not set"),
        ({"ada": "env:a b"}, "no variable's name"),
        ({"ada": ""}, "has no password"),
        ({"admin:": "x"}, "has no name"),
        ({"ada": "x", "Ada:bob": "y"}, "Two accounts are called Ada"),
        ({"ci": "token:a\nb"}, "line break"),
    ],
)
def test_an_account_that_cannot_be_used_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        accounts(given)


def test_words_find_an_account_by_name_or_role_and_never_another():
    given = accounts({"admin:root": "x", "ada": "y"})
    assert [account_for(it, given).name for it in ("the Administrator", "管理员", "ADA")] == [
        "root",
        "root",
        "ada",
    ]
    assert account_for("adam", given) is None and accounts_in("adam, the auditor", given) == []
    assert usual_account(given).name == "ada"
    assert states_of('Logged in as ada, who owns "a, b"') == ['who owns "a, b"']


def test_the_journal_keeps_a_variable_and_no_password():
    kept = storable({"accounts": {"ada": "abc", "bob": "env:BOB_SECRET"}})
    assert "abc" not in json.dumps(kept)
    with pytest.raises(InputError, match="--account"):
        restored(kept, {})
    assert restored(kept, {"accounts": {"ada": "abc"}})["accounts"] == {"ada": "abc", "bob": "env:BOB_SECRET"}


def test_a_profile_gives_what_the_options_do_not():
    Path("pyproject.toml").write_text(PROFILE)
    Path(".env").write_text("ADA_SECRET=pw-of-ada\nSHOP_KEY=key-of-shop\n")
    options = with_profile(GenerateOptions(profile="staging", accounts={"root": "newer"}), Path())
    assert (options.base_url, options.variables) == (
        "http://localhost:1",
        {"shop": "7", "key": "key-of-shop"},
    )
    assert Accounts(options).environment == {"ADA_SECRET": "pw-of-ada", "ROOT_PASSWORD": "newer"}
    assert Accounts(options).called("admin").name == "root"
    assert Settings(model="none").model == "none"  # a profile is no model setting


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PROFILE.replace("staging", "live"), "choose from: live"),
        (PROFILE + "colour = 1", "has the key 'colour'"),
        (PROFILE.replace("http://", ""), "In the profile 'staging'"),
        (PROFILE, "SHOP_KEY"),
        ("[", "not valid TOML"),
    ],
)
def test_a_faulty_profile_is_refused(text, cause):
    Path("pyproject.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        with_profile(GenerateOptions(profile="staging"), Path())
