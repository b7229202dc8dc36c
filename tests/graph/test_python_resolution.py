from support.code_graph import assert_marked, create_project, query_graph


def test_a_local_call_and_an_aliased_one_are_resolved_and_an_unknown_receiver_is_possible(tmp_path):
    files = {
        "pay.py": """
            def charge(): ...
            charge()  # resolved
        """,
        "shop.py": """
            from pay import charge as bill
            def checkout(thing):
                bill()  # resolved
                thing.charge()  # possible
        """,
    }
    assert_marked(tmp_path, "charge", files)


def test_scopes_shadow(tmp_path):
    source = """
        def run(): ...
        def parameter(run): run()
        def default(run=run()): ...  # resolved
        def local():
            run = make()
            run()
            def closure(): run()
        def declared_global():
            global run
            run()  # resolved
        def loop():
            for run in jobs: run()
        def manager():
            with lock as (run, other): run()
        [run() for run in jobs]
        f = lambda run: run()
        class Job:
            def run(self):
                run()  # resolved
            run(None)
        "run()"
        f"{run()}"  # resolved
    """
    assert_marked(tmp_path, "a.py::run", {"a.py": source})


def test_imports_and_reexports(tmp_path):
    files = {
        "src/app/__init__.py": "from .core import *\nfrom .core.impl import work as job\n",
        "src/app/core/__init__.py": "from .impl import work\n",
        "src/app/core/impl.py": "def work(): ...\n",
        "src/app/web/views.py": """
            from .. import core
            from ..core import impl as i
            core.work()  # resolved
            i.work()  # resolved
        """,
        "tests/test_it.py": """
            import app, app.core.impl
            from app import job
            from elsewhere import work
            app.work()  # resolved
            app.core.impl.work()  # resolved
            job()  # resolved
            work()
            again = job
            again()  # resolved
        """,
    }
    assert_marked(tmp_path, "app.work", files)


def test_a_binding_that_depends_on_a_branch_is_possible(tmp_path):
    files = {
        "slow.py": "def parse(): ...\n",
        "a.py": """
            try:
                from fast import parse
            except ImportError:
                from slow import parse
                parse()  # resolved
            parse()  # possible
        """,
    }
    assert_marked(tmp_path, "parse", files)


def test_self_super_and_inheritance(tmp_path):
    source = """
        class Base:
            def save(self): ...
            def go(self): self.save()  # resolved
            @classmethod
            def make(cls): cls().save()  # resolved
            def noted(  # a comment
                self,
            ): self.save()  # resolved
            @staticmethod
            def free(self): self.save()  # possible
        class Plain(Base):
            def go(self): self.save()  # resolved
        class Custom(Base):
            def save(self): super().save()  # resolved
            def go(self): self.save()
        class Diamond(Plain, Custom):
            def go(self): self.save()
        class Mixin:
            def go(self): self.save()  # possible
        Base.save(x)  # resolved
    """
    assert_marked(tmp_path, "Base.save", {"a.py": source})


def test_an_override_is_possible_through_its_base_unless_the_type_is_exact(tmp_path):
    source = """
        class Base:
            def save(self): ...
            def go(self): self.save()  # possible
        class Custom(Base):
            def save(self): ...
        def f(one: Base): one.save()  # possible
        Base().save()
    """
    assert_marked(tmp_path, "Custom.save", {"a.py": source})


def test_typed_receivers(tmp_path):
    source = """
        from typing import Optional, Self
        class Cart:
            def get(self): ...
            def copy(self) -> Self: ...
            def __enter__(self): return self
        class Other:
            def get(self): ...
        def declared() -> "Cart": ...
        def inferred(): return Cart()
        class Shop:
            typed: Cart
            def __init__(self): self.cart = Cart()
            @property
            def current(self) -> Cart: ...
            def go(self):
                self.cart.get()  # resolved
                self.typed.get()  # resolved
                self.current.copy().get()  # resolved
        def f(a: Cart, b: Optional[Cart], c: Cart | None, d: list[Cart], e: Other, g: dict, h):
            a.get()  # resolved
            b.get()  # resolved
            c.get()  # resolved
            d[0].get()  # resolved
            for item in d: item.get()  # resolved
            declared().get()  # resolved
            inferred().get()  # resolved
            with Cart() as held: held.get()  # resolved
            e.get(), g.get(), {}.get()
            h.get()  # possible
            x = Cart()
            x.get()  # resolved
            x = Other()
            x.get()
            if h: x = Cart()
            x.get()  # possible
        def g():
            x = Cart()
            while True:
                x.get()  # possible
                x = Other()
    """
    assert_marked(tmp_path, "Cart.get", {"a.py": source})


def test_calling_a_class_calls_its_constructor(tmp_path):
    source = """
        class A:
            def __init__(self): ...
        class B(A): ...
        class C(A):
            def __init__(self): super().__init__()  # resolved
        A()  # resolved
        B()  # resolved
        C()
    """
    assert_marked(tmp_path, "A.__init__", {"a.py": source})


def test_cyclic_references_terminate(tmp_path):
    files = {
        "a.py": "from b import *\nfrom b import B\nclass A(B): ...\nA().go()  # possible\n",
        "b.py": "from a import *\nclass B(A): ...\nclass C:\n    def go(self): ...\n",
    }
    assert_marked(tmp_path, "go", files)


def test_references_include_imports_annotations_and_values(tmp_path):
    files = {
        "a.py": "class Cart: ...\n",
        "b.py": """
            from a import Cart  # resolved
            def f(x: Cart): ...  # resolved
            def g(x: "list[Cart]"): ...  # resolved
            kinds = [Cart]  # resolved
            f(Cart=1)
        """,
    }
    assert_marked(tmp_path, "Cart", files, "refs")


def test_a_type_check_narrows_and_a_model_query_gives_the_model(tmp_path):
    source = """
        class Cart:
            def total(self): ...
        def f(x):
            if isinstance(x, Cart):
                x.total()  # resolved
            x.total()  # possible
            if isinstance(x, Cart):
                x = x.parent
                x.total()  # possible
        def g(y):
            if isinstance(y, y.Kind): y.total()  # possible
        Cart.objects.filter(a=1).get().total()  # resolved
        Cart.objects.values().get().total()  # possible
    """
    assert_marked(tmp_path, "total", {"a.py": source})


def test_a_star_import_respects_dunder_all(tmp_path):
    files = {
        "first.py": "def work(): ...\n",
        "second.py": '__all__ = ["other"]\ndef work(): ...\n',
        "a.py": "from first import *\nfrom second import *\nwork()  # resolved\n",
    }
    assert_marked(tmp_path, "first.py::work", files)


def test_names_from_an_external_base_or_star_import_are_unknown(tmp_path):
    files = {
        "space/cart.py": "class Cart:\n    def get(self): ...\n",
        "a.py": """
            import os, space.cart
            from elsewhere import *
            from elsewhere import View
            class Page(View):
                def go(self):
                    self.get()
                    self.cart.get()  # possible
            stray.get()  # possible
            os.environ.get("a"), dict.get(x)
            space.cart.Cart().get()  # resolved
        """,
    }
    assert_marked(tmp_path, "get", files)


def test_unions_with_built_ins_and_containers_of_the_project(tmp_path):
    source = """
        class Text:
            def pad(self): ...
            def split(self): ...
        class Lines:
            def __iter__(self) -> Iterator[Text]: ...
            def __getitem__(self, index) -> Text: ...
        def f(title: str | Text, lines: Lines, x):
            title.pad()  # resolved
            lines[0].pad()  # resolved
            for line in lines: line.pad()  # resolved
            if x is None: pass
            elif isinstance(x, Text): x.pad()  # resolved
    """
    assert_marked(tmp_path, "pad", {"a.py": source})
    files = {"b.py": "from a import Text\ndef f(title: str | Text): title.split()  # possible\n"}
    assert_marked(tmp_path, "split", files)


def test_a_class_that_a_factory_returns_is_possible(tmp_path):
    files = {
        "lists.py": "class Rows: ...\ndef rows_class(): return Rows\n",
        "a.py": "from lists import rows_class\nRows = rows_class()\nRows()  # possible\n",
    }
    assert_marked(tmp_path, "lists.py::Rows", files)


def test_an_underscore_alias_is_followed(tmp_path):
    use = "from words import lazy as _\n_('a')  # resolved\ndef f():\n    for _ in x: _()\n"
    assert_marked(tmp_path, "lazy", {"words.py": "def lazy(s): ...\n", "use.py": use})


def test_fields_that_are_assigned_together_are_bound(tmp_path):
    source = """\
        class Pen:
            def draw(self): ...
        class Brush:
            def draw(self): ...
        class Desk:
            def __init__(self):
                self.tool = Brush()
            def swap(self):
                self.tool, self.spare = Pen(), self.tool
            def work(self):
                self.tool.draw()  # possible
    """
    assert_marked(tmp_path, "Pen.draw", {"desk.py": source})


def test_python_3_15_syntax_is_parsed_without_a_warning(tmp_path):
    files = {
        "pay.py": "def charge(): ...",
        "shop.py": """
            lazy import pay
            lazy from pay import charge as bill
            if pay:
                lazy  from pay import (
                    charge as debit,
                )
                lazy = debit()  # resolved
            try:
                pay.charge()  # resolved
            except KeyError, OSError:
                [*bill(row) for row in rows]  # resolved
                [*pay.charge(row) for row in rows]  # resolved
                [*(bill(row), row) for row in rows]  # resolved
                {**bill(row) for row in rows}  # resolved
                {**bill(), **rows}  # resolved
                [*bill()]  # resolved
        """,
    }
    assert_marked(tmp_path, "charge", files)
    assert query_graph(create_project(tmp_path, {}), "callers", "charge").note == ""
