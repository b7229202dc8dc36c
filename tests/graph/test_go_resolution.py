from mokata.graph.model import GraphQuery, QueryKind
from mokata.project import Project
from mokata_graph.builtin import answer_query
from support.code_graph import assert_marked

MODULE_FILES = {"go.mod": "module example.com/shop\n"}


def test_packages_aliases_and_shadowing(tmp_path):
    files = {
        "pay/pay.go": "package pay\nfunc Charge() int { return 1 }\n",
        "pay/more.go": """
            package pay
            func a() { Charge() } // resolved
            func b(Charge func()) { Charge() }
            func c() {
                if true {
                    Charge := wrap(Charge()) // resolved
                    Charge()
                }
                Charge() // resolved
            }
        """,
        "other/other.go": "package other\nfunc Charge() {}\nfunc a() { Charge() }\n",
        "main.go": """
            package main
            import (
                "example.com/shop/pay"
                p "example.com/shop/pay"
                . "example.com/shop/pay"
                far "example.org/pay"
            )
            func main() {
                pay.Charge() // resolved
                p.Charge() // resolved
                Charge() // resolved
                far.Charge()
            }
        """,
    }
    assert_marked(tmp_path, "pay/pay.go::Charge", MODULE_FILES | files)


def test_receivers_embedding_and_interfaces(tmp_path):
    files = {
        "types.go": """
            package shop
            type Cart struct{}
            type Big struct{ *Cart }
            type Other struct{}
            type Shop struct{ a, cart *Cart }
            type Saver interface{ Save() }
            type Wider interface{ Save(); Load() }
            func (o Other) Save() {}
            func New() (*Cart, error) { return nil, nil }
        """,
        "use.go": """
            package shop
            func (c *Cart) Save() {}
            func (c *Cart) Go() { c.Save() } // resolved
            func f(s Shop, b Big, o Other, all []Cart, i Saver, w Wider) {
                s.cart.Save() // resolved
                b.Save() // resolved
                made, err := New()
                made.Save() // resolved
                plain := &Cart{}
                plain.Save() // resolved
                var declared Cart
                declared.Save() // resolved
                for _, one := range all { one.Save() } // resolved
                i.Save() // possible
                unknown().Save() // possible
                o.Save()
                w.Save()
            }
        """,
    }
    assert_marked(tmp_path, "Cart.Save", MODULE_FILES | files)


def test_a_type_with_the_methods_of_an_interface_may_implement_it(tmp_path):
    source = """
        package shop
        type Store interface{ Save(); Load() }
        type Disk struct{} // possible
        type Half struct{}
        func (Disk) Save() {}
        func (Disk) Load() {}
        func (Half) Save() {}
    """
    assert_marked(tmp_path, "Store", MODULE_FILES | {"a.go": source}, "implementers")


def test_a_package_whose_name_differs_from_its_directory(tmp_path):
    files = {
        "pay-lib/a.go": "package pay\nfunc Charge() {}\n",
        "main.go": """
            package main
            import "example.com/shop/pay-lib"
            func main() { pay.Charge() } // resolved
        """,
    }
    assert_marked(tmp_path, "Charge", MODULE_FILES | files)


def test_a_file_that_ends_without_a_line_break_parses(tmp_path):
    (tmp_path / "a.go").write_text("package a\nfunc F() { F() }\ntype T struct {\n a int\n}")
    assert (
        answer_query(Project.from_root(str(tmp_path)), GraphQuery(QueryKind.CALLERS, "F")).note
        == ""
    )
