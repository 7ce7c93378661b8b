SOURCE = """
    import datetime

    def money(amount):
        return f"{amount // 100}.{amount % 100:02}"

    def plain(amount):
        return f"{amount:,}"

    def read_clock(text):
        minutes, seconds = text.split(":")
        whole, millionths = divmod(round(float(seconds) * 10**6), 10**6)
        return datetime.time(0, int(minutes), whole, millionths)
"""


def test_a_sign_or_a_carry_that_is_lost_is_found(broken):
    found = broken(SOURCE, "money(250)", "plain(1000)", "read_clock('10:30')")
    assert sorted(found) == [("money", "sign"), ("read_clock", "rounding")]
    assert found["read_clock", "rounding"]["test"] == ["read_clock('10:59.999999999')"]
