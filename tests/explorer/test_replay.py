from casewright.explorer.replay import shown


def test_order_of_keys_and_rounding_noise_do_not_show():
    assert shown({"a": 0.1 + 0.2, "b": {2, 1}}) == shown({"b": {1, 2}, "a": 0.3})
    assert shown([1, 2]) != shown([2, 1])
