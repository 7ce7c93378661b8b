import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from casewright.errors import InputError
from casewright.text import clip, decode, read_bytes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("words", ["登录成功", "用户名或密码错误，请重试", "你好"])
def test_chinese_is_read_as_windows_saves_it(words, encoding):
    text = f"def test_login():\r\n    assert login() == '{words}'\r\n"
    assert decode(text.encode(encoding), "file") == text


@given(st.text("aZ9 {}=éñß±×€—“”你好登录，。テスト한글Жя→✓😀🎉"))
@example("你好")
@example("±½×÷")
def test_utf_8_is_not_taken_for_gbk(words):
    text = f"x = '{words}'\n"
    assert decode(text.encode(), "file") == text


def test_binary_data_is_refused():
    with pytest.raises(InputError, match="not text"):
        decode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 3 + b"\x00", "logo.png")


@pytest.mark.parametrize(
    ("name", "said"), [("missing", "Cannot read"), (".", "Cannot read"), ("big", "limit")]
)
def test_unreadable_files_are_bad_input(tmp_path, name, said):
    (tmp_path / "big").write_bytes(b"x" * 100_001)
    with pytest.raises(InputError, match=said):
        read_bytes(tmp_path / name, 100_000)


def test_clip_keeps_the_head_and_the_tail():
    assert clip("abcdefghij", 10) == "abcdefghij"
    assert clip("abcdefghij", 6) == "ab\n[... 4 characters left out ...]\nghij"
