from support.code_graph import assert_marked


def test_packages_and_imports(tmp_path):
    files = {
        "main/shop/pay/Pay.java": """
            package shop.pay;
            public class Pay { public static void charge() {} }
        """,
        "test/shop/pay/PayTest.java": """
            package shop.pay;
            class PayTest { void a() { Pay.charge(); } } // resolved
        """,
        "main/shop/A.java": """
            package shop;
            import shop.pay.*;
            import static shop.pay.Pay.charge;
            class A {
                void a() { Pay.charge(); } // resolved
                void b(int charge) { charge(); } // resolved
                void c() { shop.pay.Pay.charge(); } // resolved
                class Inner { void charge() {} void d() { charge(); } }
            }
        """,
        "main/shop/B.java": """
            package shop;
            import far.Pay;
            class B { void a() { Pay.charge(); } }
        """,
    }
    assert_marked(tmp_path, "Pay.charge", files)


def test_this_super_and_typed_receivers(tmp_path):
    source = """
        import java.util.List;
        interface Store { void save(); }
        class Base implements Store {
            boolean save;
            public void save() {}
            void a() { save(); } // resolved
            void b() { run(() -> this.save()); } // resolved
            static Base load() { return null; }
        }
        class Plain extends Base { void c() { save(); } } // resolved
        class Child extends Base { public void save() { super.save(); } } // resolved
        class Overloaded extends Base { void save(int n) { save(); } } // possible
        class Other { void save() {} }
        class Service {
            Base field;
            void a(Store store, List<Base> all) {
                field.save(); // resolved
                Base.load().save(); // resolved
                var made = new Plain();
                made.save(); // resolved
                for (var one : all) one.save(); // resolved
                ((Base) store).save(); // resolved
                store.save(); // possible
                all.forEach(one -> one.save()); // possible
                new Child().save();
            }
            void b(Other field) {
                field.save();
                this.field.save(); // resolved
            }
        }
    """
    assert_marked(tmp_path, "Base.save", {"A.java": source})


def test_a_class_is_called_by_new(tmp_path):
    source = """
        class Cart<T> {
            Cart() {}
            Cart<T> copy() { return new Cart<>(); } // resolved
        }
    """
    assert_marked(tmp_path, "Cart", {"Cart.java": source})


def test_implementers_of_a_method(tmp_path):
    source = """
        interface Store { void save(); }
        abstract class Base implements Store {}
        class Disk extends Base { public void save() {} } // resolved
        class Other { void save() {} }
    """
    assert_marked(tmp_path, "Store.save", {"A.java": source}, "implementers")
