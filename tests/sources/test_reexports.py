from pathlib import Path

from casewright.sources.python import read_module
from casewright.sources.reexports import home_of, inherits


def test_a_name_is_followed_to_the_module_that_defines_it():
    Path("shop").mkdir()
    Path("shop/__init__.py").write_text("from .api import *\nfrom os import getcwd")
    Path("shop/api.py").write_text("from shop.cart import total\nfrom shop import *")
    Path("shop/cart.py").write_text("def total(): ...")
    package = read_module(Path("shop/__init__.py"))
    assert home_of(package, "total").name == "shop.cart"
    assert home_of(package, "getcwd") is None


def test_a_method_may_come_from_a_base():
    Path("shop.py").write_text("class A:\n    def total(self): ...\nclass B(A): ...\nclass C(B, dict): ...")
    module = read_module(Path("shop.py"))
    assert inherits(module, "C.total")
    assert not inherits(module, "C.totl")
