from support.code_graph import assert_marked

CLASSES_SOURCE = """
    class A:
        def go(self): ...
    class B:
        def go(self): ...
"""


def test_python_tuple_unpacking_infers_each_element(tmp_path):
    source = """
        from kinds import A, B
        def pair(): return A(), B()
        def written(rest):
            a, b = A(), B()
            a.go()  # resolved
            b.go()
            a, b = b, a
            a.go()
            b.go()  # resolved
            a, b = *rest, A()
            a.go()  # possible
        def returned():
            a, b = pair()
            a.go()  # resolved
            b.go()
            a, b = pair()[::-1]
            a.go()  # possible
            *_, last = pair()
            last.go()  # possible
            for either in pair():
                either.go()  # possible
        def declared(two: tuple[B, A], many: tuple[A, ...]):
            b, a = two
            a.go()  # resolved
            b.go()
            _, second = many
            second.go()  # resolved
    """
    assert_marked(tmp_path, "A.go", {"kinds.py": CLASSES_SOURCE, "use.py": source})


def test_items_keep_their_type_through_python_built_ins(tmp_path):
    source = """
        from kinds import A, B
        def loops(by_key: dict[B, A], others: list[B], *some: A):
            for key, value in by_key.items():
                key.go()
                value.go()  # resolved
            for _, one in enumerate(sorted(some)):
                one.go()  # resolved
            for b, a in zip(others, some, strict=True):
                a.go()  # resolved
                b.go()
    """
    assert_marked(tmp_path, "A.go", {"kinds.py": CLASSES_SOURCE, "use.py": source})


def test_a_relation_of_a_django_model_is_a_row_of_the_other_model(tmp_path):
    source = """
        from django.conf import settings
        from django.db import models
        class Author(models.Model):
            mentor = models.ForeignKey("self")
            def greet(self):
                self.mentor.greet()  # resolved
        class Book(models.Model):
            author = models.ForeignKey(Author, models.CASCADE)
            editor = models.OneToOneField("people.Author")
            owner = models.ForeignKey(settings.AUTH_USER_MODEL)
            def thank(self):
                self.author.greet()  # resolved
                self.editor.greet()  # possible
                self.owner.greet()  # possible
        def alter():
            field = models.ForeignKey(Author)
            field.greet()
    """
    assert_marked(tmp_path, "Author.greet", {"models.py": source})


def test_a_javascript_array_holds_all_of_its_items(tmp_path):
    source = """
        class A { go() {} }
        class B { go() {} }
        for (const one of [new B(), new A()]) one.go() // possible
        for (const one of [new A(), new B()]) one.go() // possible
        const [first] = [new A()]
        first.go() // resolved
    """
    assert_marked(tmp_path, "A.go", {"a.js": source})


def test_java_varargs_and_optionals_hold_their_type(tmp_path):
    source = """
        class A {
            void go() {}
            void use(Optional<A> maybe, final A... all) {
                maybe.get().go(); // resolved
                all[0].go(); // resolved
            }
        }
    """
    assert_marked(tmp_path, "A.go", {"A.java": source})


def test_go_variadic_parameters_hold_their_type(tmp_path):
    source = """
        package a
        type A struct{}
        func (a A) Go() {}
        func use(all ...*A) {
            all[0].Go() // resolved
        }
    """
    assert_marked(tmp_path, "A.Go", {"a.go": source})


def test_a_derived_rust_default_is_of_its_type(tmp_path):
    source = """
        #[derive(Default)]
        struct A;
        impl A { fn go(&self) {} }
        fn make() {
            A::default().go(); // resolved
        }
    """
    assert_marked(tmp_path, "A.go", {"lib.rs": source})
