; The captures are explained in index/parsing.py.

(function_definition name: (_) @name return_type: (_)? @type body: (_) @body) @function
(class_definition name: (_) @name body: (_) @body) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript) (call)] @base))
(decorated_definition
  (decorator [(identifier) @tag (attribute) @tag (call function: (_) @tag)])
  definition: (_) @tagged)
(module (_ (assignment left: (identifier) @_all right: [(list) (tuple)] @tag (#eq? @_all "__all__"))))
(lambda body: (_) @body) @lambda
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @block
(return_statement (_) @return)

(if_statement consequence: (_) @branch)
(try_statement body: (_) @branch)
[(elif_clause) (else_clause) (except_clause) (case_clause)] @branch
[(for_statement) (while_statement)] @loop

(parameters . (identifier) @self)
(parameters . (comment)+ . (identifier) @self)
(parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @parameter)
(lambda_parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @parameter)
(default_parameter name: (_) @parameter)
(typed_parameter . (_) @parameter type: (_) @type)
(typed_default_parameter name: (_) @parameter type: (_) @type)
(assignment
  left: [(identifier) (pattern_list) (tuple_pattern) (list_pattern)] @variable
  type: (_)? @type
  right: (_)? @value)
(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @field)
  type: (_)? @type
  right: (_)? @value
  (#any-of? @_self "self" "cls"))
([(pattern_list (attribute object: (identifier) @_self attribute: (_) @field))
  (tuple_pattern (attribute object: (identifier) @_self attribute: (_) @field))]
  (#any-of? @_self "self" "cls"))
(named_expression name: (_) @hoisted value: (_) @value)
(for_statement left: (_) @variable right: (_) @iterable)
(for_in_clause left: (_) @parameter right: (_) @iterable)
(as_pattern alias: (as_pattern_target (_) @variable)) @value
(case_pattern (dotted_name . (identifier) @variable .))
(case_pattern (as_pattern (identifier) @variable))
(keyword_pattern (dotted_name . (identifier) @variable .))
(splat_pattern (identifier) @variable)
(if_statement
  condition: (call
    function: (identifier) @_check
    arguments: (argument_list . (identifier) @narrowed . [(identifier) (attribute)] @type))
  consequence: (_) @after
  (#eq? @_check "isinstance"))
(elif_clause
  condition: (call
    function: (identifier) @_check
    arguments: (argument_list . (identifier) @narrowed . [(identifier) (attribute)] @type))
  consequence: (_) @after
  (#eq? @_check "isinstance"))
(global_statement (identifier) @outer)
(nonlocal_statement (identifier) @outer)
(type_alias_statement left: (type (identifier) @alias) right: (_) @value)

[(import_statement) (import_from_statement)] @import

(primary_expression/identifier) @use
(augmented_assignment left: (identifier) @use)
(generic_type (identifier) @use)
; The grammar parses `[*f(x)]` as `[(*f)(x)]`, and that `f` is not a primary expression.
(call function: (list_splat (identifier) @use))
(attribute object: (list_splat (identifier) @use))
(subscript value: (list_splat (identifier) @use))
(class_pattern (dotted_name . (identifier) @use))
(attribute object: (_) @receiver attribute: (_) @member)
(call function: (_) @call)
(decorator [(identifier) (attribute)] @call)
(type (string (string_content) @quoted))
