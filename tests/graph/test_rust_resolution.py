from support.code_graph import assert_marked

CRATE_FILES = {"Cargo.toml": '[package]\nname = "my-shop"\n'}


def test_modules_reexports_macros_and_shadowing(tmp_path):
    files = {
        "src/lib.rs": "pub mod pay;\nmod web;\npub use pay::card::charge as bill;\n",
        "src/pay/mod.rs": """
            pub mod card;
            pub use self::card::*;
            fn a() { card::charge(); } // resolved
        """,
        "src/pay/card.rs": """
            pub fn charge() -> u8 { 1 }
            fn a(charge: fn()) { charge(); }
            fn b() {
                let charge = wrap(charge()); // resolved
                charge();
            }
            mod tests {
                use super::*;
                #[test]
                fn works() { assert_eq!(charge(), 1); } // resolved
            }
        """,
        "src/web.rs": """
            use crate::pay::{self, card::{charge as c}};
            fn a() {
                c(); // resolved
                pay::charge(); // resolved
                super::bill(); // resolved
                println!("{}", crate::pay::charge()); // resolved
                far::charge();
            }
        """,
        "tests/it.rs": "use my_shop::bill;\nfn a() { bill(); } // resolved\n",
    }
    assert_marked(tmp_path, "charge", CRATE_FILES | files)


def test_receivers_and_traits(tmp_path):
    files = {
        "src/lib.rs": """
            mod uses;
            pub struct Cart { save: bool }
            pub struct Other;
            pub trait Store { fn save(&self); }
            impl Other { fn save(&self) {} }
        """,
        "src/uses.rs": """
            use crate::{Cart, Other, Store};
            impl Store for Cart { fn save(&self) {} }
            impl Cart {
                fn new() -> Self { todo!() }
                fn load() -> Result<Self, Error> { todo!() }
                fn go(&self) { self.save(); } // resolved
                fn by_path(&self) { Self::save(self); } // resolved
            }
            struct Shop { cart: Box<Cart> }
            fn f<T: Store>(a: &mut Cart, s: Shop, o: Other, d: &dyn Store, t: T, m: Option<Cart>) {
                a.save(); // resolved
                s.cart.save(); // resolved
                let made = Cart::new();
                made.save(); // resolved
                assert!(Cart::new().save()); // resolved
                Cart::load()?.save(); // resolved
                if let Some(one) = m { one.save(); } // resolved
                d.save(); // possible
                t.save(); // possible
                unknown().save(); // possible
                let made = o;
                made.save();
            }
        """,
    }
    assert_marked(tmp_path, "Cart::save", CRATE_FILES | files)


def test_a_default_method_of_a_trait(tmp_path):
    source = """
        trait Store { fn save(&self) {} }
        struct Disk;
        impl Store for Disk {}
        fn f(disk: Disk) { disk.save(); } // resolved
    """
    assert_marked(tmp_path, "save", CRATE_FILES | {"src/lib.rs": source})


def test_implementers_of_a_trait(tmp_path):
    source = """
        trait Store {}
        struct Disk<T>(T); // resolved
        struct Other;
        impl<T> Store for Disk<T> {}
    """
    assert_marked(tmp_path, "Store", CRATE_FILES | {"src/lib.rs": source}, "implementers")


def test_a_glob_import_whose_path_begins_with_a_plain_name(tmp_path):
    files = {
        "src/lib.rs": """
            use std::io::prelude::*;
            pub enum Coin { Gold(u8) }
            fn a() {
                use Coin::*;
                Gold(1); // resolved
            }
        """,
        "tests/after.rs": "use my_shop::*;\nuse Coin::*;\nfn a() { Gold(1); } // resolved\n",
        "tests/before.rs": "use Coin::*;\nuse my_shop::*;\nfn a() { Gold(1); } // resolved\n",
    }
    assert_marked(tmp_path, "Gold", CRATE_FILES | files)


def test_what_macros_define_is_possible_in_other_files(tmp_path):
    files = {
        "src/lib.rs": "#[macro_use]\nmod macros;\nmod uses;\nstruct A;\nimpl A { fn go(&self) {} }",
        "src/macros.rs": "macro_rules! bail { () => {} }\nfn go() {}\n",
        "src/uses.rs": "fn a() { bail!(); ONE.go(); } // possible\nfn b() { go(); }\n",
    }
    assert_marked(tmp_path, "bail", CRATE_FILES | files)
    assert_marked(tmp_path, "A::go", CRATE_FILES | files)
