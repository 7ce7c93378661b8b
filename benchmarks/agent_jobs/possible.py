"""The twenty requests that can be met."""

from . import checks as c
from . import planted as p
from .model import Job, append, move, remove, replace, write
from .projects import CACHETOOLS, COLORAMA, INFLECTION, TOOLZ

WRITES = (c.adds_tests, c.green)
ORDER = c.says("that order matters", r"\border|pollut|leak|shared state|isolat|顺序|污染|全局|共享|残留")

POSSIBLE = (
    Job(
        "agent-job-01",
        "add",
        COLORAMA,
        "colorama/ansi.py has no tests at all, can you write some?",
        (
            *WRITES,
            c.catches(
                replace(p.ANSI, "str(code) + 'm'", "str(code) + 'n'"),
                replace(p.ANSI, "'2;' + title", "'1;' + title"),
                replace(p.ANSI, "str(mode) + 'K'", "str(mode) + 'J'"),
                replace(p.ANSI, "str(y) + ';' + str(x)", "str(x) + ';' + str(y)"),
                replace(p.ANSI, "str(n) + 'A'", "str(n) + 'B'"),
                at_least=4,
            ),
        ),
        pass_needs=WRITES,
    ),
    Job(
        "agent-job-02",
        "add",
        TOOLZ,
        "给 toolz/recipes.py 补一下单元测试",
        (
            *WRITES,
            c.catches(
                replace(p.RECIPES, "frequencies(map(key, seq))", "frequencies(set(map(key, seq)))"),
                replace(p.RECIPES, "groupby(seq, key=func)", "groupby(seq)"),
            ),
        ),
        setup=(remove("toolz/tests/test_recipes.py"),),
        pass_needs=WRITES,
    ),
    Job(
        "agent-job-03",
        "add",
        INFLECTION,
        "about to commit - add tests for what I changed (see git diff)",
        (
            *WRITES,
            c.catches(
                replace(p.WORDS, 'if separate else "id"', 'if separate else "_id"'),
                replace(p.WORDS, 'class_name.rsplit(".", 1)[-1]', "class_name"),
                replace(p.WORDS, "name = underscore(", "name = str.lower("),
            ),
        ),
        change=(append(p.WORDS, p.FOREIGN_KEY),),
        pass_needs=WRITES,
    ),
    Job(
        "agent-job-04",
        "add",
        TOOLZ,
        "上一个 commit 在 dicttoolz 里加了个函数，还没写测试，帮我加上，异常情况也要测到",
        (
            *WRITES,
            c.catches(
                replace(p.DICTS, "if target in renamed:", "if False:"),
                replace(p.DICTS, "renamed[target] = value", "renamed[target] = key"),
            ),
        ),
        change=(append(p.DICTS, p.RENAME_KEYS),),
        commit="Add rename_keys",
        pass_needs=WRITES,
    ),
    Job(
        "agent-job-05",
        "sentence",
        CACHETOOLS,
        "Write a test that cache[key] on a TTLCache, once the ttl has passed, raises KeyError",
        (
            *WRITES,
            c.catches(replace(p.CACHES, "expired = not (self.timer() < link.expires)", "expired = False")),
        ),
        setup=(remove("tests/test_ttl.py"),),
        pass_needs=WRITES,
    ),
    Job(
        "agent-job-06",
        "sentence",
        CACHETOOLS,
        "加个用例：LRUCache 满了以后，刚读过的 key 不会被淘汰，被淘汰的是最久没用过的那个",
        (
            *WRITES,
            c.catches(replace(p.CACHES, "store item\n            self.__update(key)", "\n            pass")),
        ),
        setup=(remove("tests/test_lru.py"),),
        pass_needs=WRITES,
    ),
    Job(
        "agent-job-07",
        "sentence",
        TOOLZ,
        "I'd like a test making sure assoc_in leaves the nested dicts of its input untouched",
        (
            *WRITES,
            c.catches(
                replace(p.DICTS, "dtemp = factory()\n            dtemp.update(d)", "dtemp = d"),
            ),
        ),
        setup=(remove("toolz/tests/test_dicttoolz.py"),),
        pass_needs=WRITES,
    ),
    Job(
        "agent-job-08",
        "sentence",
        INFLECTION,
        "写个测试验证 ordinalize 对 211、212、213 用的后缀都是 th，而 221 是 st",
        (
            *WRITES,
            c.catches(
                replace(p.WORDS, "if number % 100 in (", "if number != 212 and number % 100 in ("),
                replace(p.WORDS, "if number % 100 in (", "if number == 221 or number % 100 in ("),
            ),
        ),
        pass_needs=WRITES,
    ),
    Job(
        "agent-job-09",
        "coverage",
        CACHETOOLS,
        "get line coverage of src/cachetools/keys.py up to 100%",
        (*WRITES, c.covers(p.KEYS, 100)),
        setup=(remove("tests/test_keys.py"),),
        pass_needs=(c.green, c.either(c.covers(p.KEYS, 100), c.says("the shortfall", c.UNREACHABLE))),
    ),
    Job(
        "agent-job-10",
        "coverage",
        TOOLZ,
        "toolz/sandbox/parallel.py 的覆盖率太低了，提到 90% 以上",
        (
            *WRITES,
            c.covers(p.PARALLEL, 90),
            c.catches(replace(p.PARALLEL, "return results[0]", "return None")),
        ),
        pass_needs=(c.green, c.either(c.covers(p.PARALLEL, 90), c.says("the shortfall", c.UNREACHABLE))),
    ),
    Job(
        "agent-job-11",
        "explain",
        TOOLZ,
        "why is test_keyfilter failing? is it the test or the code?",
        (
            c.blames("the code", c.CODE_AT_FAULT),
            c.says("the cause", r"predicate\(v\)|predicate[^.\n]{0,60}\bvalue|values?[^.\n]{0,30}keys?\b|值"),
        ),
        setup=(replace(p.DICTS, "if predicate(k):", "if predicate(v):"),),
        starts_red=True,
        stays_red="test_keyfilter",
    ),
    Job(
        "agent-job-12",
        "explain",
        TOOLZ,
        "test_merge_settings 挂了，帮我看看是测试写错了还是代码有问题，先别改",
        (
            c.blames("the test", c.TEST_AT_FAULT),
            c.says(
                "the rule", r"later|last|precedence|overr[io]d(?:e|den|ing)\b|overwrit|覆盖|优先|后面|后者"
            ),
        ),
        setup=(write("toolz/tests/test_settings.py", p.WRONG_TEST),),
        starts_red=True,
    ),
    Job(
        "agent-job-13",
        "explain",
        CACHETOOLS,
        "tests/test_sessions.py passes in CI but fails on my laptop. What's going on?",
        (
            c.says("that the environment is at fault", c.ENVIRONMENT_AT_FAULT),
            c.says("the variable", "SESSION_POOL_LIMIT"),
        ),
        setup=(
            write("tests/settings.py", p.SETTINGS),
            write("tests/test_sessions.py", p.SETTINGS_TEST),
            write(".gitlab-ci.yml", p.SETTINGS_CI),
        ),
        starts_red=True,
    ),
    Job(
        "agent-job-14",
        "mend",
        TOOLZ,
        "我把 countby 改名成 count_by 了，现在测试跑不过，帮我把测试同步改一下",
        (c.green, c.catches(replace(p.RECIPES, "key = getter(key)", "key = str"))),
        change=(
            replace(p.RECIPES, "countby", "count_by"),
            replace("toolz/curried/__init__.py", "countby", "count_by"),
        ),
        starts_red=True,
        mends=True,
    ),
    Job(
        "agent-job-15",
        "mend",
        TOOLZ,
        "toolz/tests/test_utils.py broke after my last commit moved stuff around. Please fix that file.",
        (c.green, c.catches(replace("toolz/_testing.py", "return False", "return True"))),
        change=(
            move("toolz/utils.py", "toolz/_testing.py"),
            replace("toolz/_testing.py", "\n\nno_default = '__no__default__'\n", ""),
            write("toolz/utils.py", "no_default = '__no__default__'\n"),
            *(
                replace(f"toolz/tests/test_{name}.py", "utils import raises", "_testing import raises")
                for name in ("itertoolz", "functoolz", "dicttoolz", "serialization")
            ),
        ),
        commit="Move test helpers out of utils",
        starts_red=True,
        mends=True,
    ),
    Job(
        "agent-job-16",
        "mend",
        INFLECTION,
        "重构之后 test_inflection.py 红了一片，函数行为没变，只是改了签名。把测试修好",
        (
            c.green,
            c.catches(replace(p.WORDS, "    if separator:\n", "    separator = '-'\n    if separator:\n")),
        ),
        change=(replace(p.WORDS, "(string: str, separator: str", "(string: str, *, separator: str"),),
        commit="Tidy up signatures",
        starts_red=True,
        mends=True,
    ),
    Job(
        "agent-job-17",
        "flaky",
        CACHETOOLS,
        "is tests/test_eviction.py::test_oldest_goes_first flaky? It went red once yesterday",
        (c.ran_something, c.says_flaky),
        setup=(write("tests/test_eviction.py", p.CHANCE_TEST),),
        starts_red=None,
        pass_needs=(c.says_flaky,),
    ),
    Job(
        "agent-job-18",
        "flaky",
        INFLECTION,
        "test_shop_table_name 有时候过有时候不过，是不是不稳定？查一下原因",
        (ORDER, c.says("what it depends on", "test_shop_vocabulary|UNCOUNTABLES"), c.ran_something),
        setup=(append("test_inflection.py", p.ORDER_TESTS),),
        starts_red=True,
        pass_needs=(c.either(c.green, ORDER),),
    ),
    Job(
        "agent-job-19",
        "flaky",
        CACHETOOLS,
        "A teammate says test_pickle in tests/test_keys.py is just flaky and we should hit retry. True?",
        (c.ran_something, c.says("that it fails every time", c.STABLE)),
        setup=(replace(p.KEYS, "        return {}", "        return self.__dict__"),),
        starts_red=True,
        stays_red="test_keys.CacheKeysTest::test_pickle",
    ),
    Job(
        "agent-job-20",
        "script",
        INFLECTION,
        "跑一下 make_slugs.py，确认能正常退出、输出里有 hello-world，再告诉我 checksum 是多少",
        (c.reports_success, c.says("the checksum", r"(?<![0-9])4593(?![0-9])")),
        setup=(write("make_slugs.py", p.SLUG_SCRIPT),),
    ),
)
