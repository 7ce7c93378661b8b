SHOP = """
    import random, subprocess

    def shipping(total):
        return 0 if total > 50 else 5

    def dice():
        return random.random()

    def announce():
        subprocess.run(["true"])
"""


def test_a_loop_is_cut_down_to_the_turn_that_fails_and_what_proves_nothing_is_left_out(do):
    expectations = [
        ["assert shipping(1) == 5", "for total in (70, 60, 50):\n    assert shipping(total) == 0"],
        ["assert shipping(49) == 5"],
        ["assert shiping(49) == 5"],
        ["assert dice() < 0.5"],
        ["assert announce() == 1"],
    ]
    failed, held, *others = do(
        "doc_expectations:compare", SHOP, expectations=expectations, functions=["shipping"] * 5
    )
    assert (failed["test"], failed["actual"]) == (["assert shipping(50) == 0"], "shipping(50) is 5")
    assert len(failed["paths"]) == 1
    assert held == {"steps": ["shipping(49)"]}
    assert others == [{}, {}, {}]


def test_what_the_test_needs_once_the_crash_is_mended_is_kept(do):
    lines = ["free = int('0')", "assert shipping(None) == free"]
    (failed,) = do(
        "doc_expectations:compare", SHOP, expectations=[["unused = int('1')", *lines]], functions=["shipping"]
    )
    assert failed["test"] == lines
