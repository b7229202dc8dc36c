; The captures are explained in index/parsing.py.

(function_item name: (_) @name return_type: (_)? @type) @function
(function_signature_item name: (_) @name return_type: (_)? @type) @function
(macro_definition "macro_rules!" @tag name: (_) @name) @function
(closure_expression) @lambda
(struct_item name: (_) @name) @class
(enum_item name: (_) @name) @class
(union_item name: (_) @name) @class
(trait_item name: (_) @name) @interface
(impl_item type: (_) @owner) @extension
(mod_item name: (_) @name body: (_) @namespace)
[(block) (match_arm) (if_expression) (while_expression) (for_expression)] @block
(enum_variant body: (_) @block)
((attribute_item (attribute . (_) @tag)) . (attribute_item)* . (function_item) @tagged)

(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds (_) @base))

(type_item name: (_) @alias type: (_) @value)
(type_parameter name: (_) @alias bounds: (_)? @value)
(field_declaration name: (_) @variable type: (_) @type)
(enum_variant name: (_) @variable)
(const_item name: (_) @variable type: (_) @type)
(static_item name: (_) @variable type: (_) @type)
(parameter pattern: (_) @parameter type: (_) @type)
(closure_parameters (_) @parameter)
(let_declaration pattern: (_) @variable type: (_)? @type value: (_)? @value)
(let_condition pattern: (_) @variable value: (_) @value)
(for_expression pattern: (_) @variable value: (_) @iterable)
(match_arm pattern: (match_pattern . (_) @variable))

(use_declaration) @import
(mod_item !body) @import

[(identifier) (type_identifier)] @use
(field_expression value: (_) @receiver field: (field_identifier) @member)
(scoped_identifier path: (_) @receiver name: (_) @member)
(scoped_type_identifier path: (_) @receiver name: (_) @member)
(call_expression function: [(identifier) (field_expression) (scoped_identifier)] @call)
(generic_function function: (_) @call)
(struct_expression name: (_) @call)
(macro_invocation macro: (_) @call)
(use_as_clause alias: (_) @ignore)

; The arguments of a macro are not parsed, so calls in them are read from their tokens.
(token_tree (identifier) @token)
(token_tree (identifier) @call . (token_tree . "("))
