"""The known headers and labels, in English and Chinese, and the role that each names, such as steps or expected result."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from casewright.errors import InputError

API_ROLES = ("method", "url", "headers", "query", "body", "status", "extract")
ROLES = (
    "id",
    "module",
    "title",
    "preconditions",
    "actor",
    "steps",
    "data",
    "expected",
    "clean-up",
    "priority",
    "requirement",
    *API_ROLES,
    "run",
    "skip",
    "ignore",
)

# Where a table has several headers for one role, the earliest here wins.
_SYNONYMS = {
    "id": "case id, test case id, test id, tc id, 用例编号, 用例id, 测试编号, 测试用例编号, 测试用例id, id, "
    "issue id, v2.id, case no, test case no, key, issue key, 编号",
    "module": "module, test module, 测试模块, 所属模块, 功能模块, 模块, 模块名称, 用例模块, 一级模块, 用例目录, "
    "section hierarchy, section, suite, test suite, test repo, folder, feature, component",
    "title": "title, test title, case title, test case title, test case name, case name, test name, "
    "测试标题, 用例标题, 用例名称, 用例名, 测试用例名称, 测试用例标题, 测试名称, 标题, test summary, test case, "
    "summary, scenario, test scenario, name, case, test, 测试用例, 用例, 测试点, 测试场景, 场景, 用例描述, "
    "测试项, 名称, 接口名称, test case description, test description, description, 描述",
    "preconditions": "preconditions, prerequisites, preconds, 前置条件, 预置条件, 前提条件, 前提, 前置, setup",
    "steps": "steps (step), step description, step details, step action, steps actions, test steps, steps, "
    "测试步骤, 操作步骤, 步骤描述, 执行步骤, 用例步骤, 步骤, test instructions, instructions, actions, steps to reproduce, "
    "steps to execute, procedure, test procedure, 操作, 操作描述",
    "data": "test data, steps data, input data, 测试数据, 输入数据, data, input, 输入, 数据",
    "expected": "steps (expected result), expected results, expected, expected outcome, expected output, "
    "expected behavior, expected behaviour, expected response, expectation, expect, steps result, step expected, "
    "预期结果, 期望结果, 预期, 期望, 预期输出, 期望输出, 预期响应, 期望响应, 预期返回, 期望值, result",
    "clean-up": "clean-up, teardown, 清理, 清理步骤, 数据清理, 后置操作",
    "method": "request method, http method, 请求方法, 请求方式, 请求类型, method, 方法",
    "url": "request url, api url, endpoint, request path, api path, 接口地址, 请求地址, 请求接口, 接口路径, "
    "请求路径, 请求url, 接口url, path, url, uri, 路径, api, 接口, 地址",
    "headers": "request headers, headers, 请求头, 请求头部, 请求头信息",
    "query": "query, query params, query parameters, query string, 查询参数, url参数",
    "body": "request body, body, payload, request data, json, 请求体, 请求数据, 请求正文, 请求报文",
    # A bare "Status" is the state of the case, or its last result.
    "status": "expected status code, expected status, expected http status, expected code, 预期状态码, "
    "期望状态码, 预期响应码, status code, http status, response code, 响应状态码, http状态码, 状态码, 响应码",
    "extract": "extract, 提取, 提取变量, 提取参数, 参数提取, 变量提取, 获取响应值中的某个字段的值",
    "run": "run, enabled, execute, 是否执行, 是否运行, 是否启用",
    "skip": "skip, disabled, 是否跳过, 跳过, 是否禁用",
    # The rest only help to fill the roles above.
    "number": "#, no, s.no, sr no, number, 序号",
    "step_number": "step no, step #, step number, 步骤编号, 步骤序号, 步骤号",
    "parameters": "request parameters, request params, parameters, params, 请求参数, 接口参数, 入参, 参数",
    "assertion": "assertions, assert, 断言, 断言内容, 检查点",
    "variable": "variable name, 变量名",
    "kind": "issue type",
}
_REMARK = re.compile(r"\(.*?\)|\[.*?\]", re.DOTALL)


def _key(header: str) -> str:
    return re.sub(r"[^\w#]|_", "", unicodedata.normalize("NFKC", header).casefold()).removesuffix("s")


_KNOWN = {
    _key(name): (role, rank)
    for role, names in _SYNONYMS.items()
    for rank, name in enumerate(names.split(", "), 1)
}


def check_roles(columns: Mapping[str, str]) -> dict[str, str]:
    chosen = {role.strip().lower(): header for role, header in columns.items()}
    for role, header in chosen.items():
        if role not in ROLES:
            raise InputError(f"{role!r} is not the role of a column.", f"Use one of {', '.join(ROLES)}.")
        if not header.strip():
            raise InputError(f"No header is given for {role}.", f"Write --column {role}=HEADER.")
    return chosen


def meaning(header: str, columns: Mapping[str, str]) -> tuple[str, int] | None:
    """The role of a header, and its rank among the headers for that role. The user's own rank 0."""
    if not header or len(header) > 200:
        return None
    for role, names in columns.items():
        if _is_among(header, names):
            return None if role == "ignore" else (role, 0)
    return next((_KNOWN[key] for key in keys_of(header) if key in _KNOWN), None)


def is_ignored(header: str, columns: Mapping[str, str]) -> bool:
    return "ignore" in columns and _is_among(header, columns["ignore"])


def _is_among(header: str, names: str) -> bool:
    """The user may give several headers for a role, on lines of their own or with commas between."""
    key = _key(header)
    given = [names, *names.split("\n"), *re.split("[\n,，]", names)]
    return any(header == name or (key and key == _key(name)) for name in given)


def keys_of(header: str) -> list[str]:
    """A header without case, spacing or punctuation: whole, then without its remarks in brackets."""
    bare = _REMARK.sub("", unicodedata.normalize("NFKC", header))
    # The last two are for a header in both languages, such as "步骤 Steps".
    both = _BILINGUAL.fullmatch(bare)
    return [_key(text) for text in (header, bare, *(both.groups() if both else ()))]


_BILINGUAL = re.compile(r"([一-鿿]+)[\s/]++([A-Za-z ]+)")


def match(headers: Sequence[str], columns: Mapping[str, str]) -> dict[str, list[int]]:
    """For each role, the positions of the headers that could have it, best first."""
    meanings = sorted((found, at) for at, header in enumerate(headers) if (found := meaning(header, columns)))
    roles: dict[str, list[int]] = {}
    for (role, _), at in meanings:
        roles.setdefault(role, []).append(at)
    return roles


def unknown(where: str, headers: Sequence[str], lacking: str = "steps") -> InputError:
    seen = ", ".join(repr(header[:60]) for header in headers[:50] if header)
    return InputError(
        f"{where} has no column known to hold the {lacking}. Columns seen: {seen}.",
        f"Name it with --column {lacking}=HEADER. The roles are {', '.join(ROLES)}.",
    )
