; The captures are explained in index/parsing.py.

(package_clause (package_identifier) @package)
(function_declaration name: (_) @name result: (_)? @type) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner))) @extension
(method_declaration name: (_) @name result: (_)? @type) @function
(method_elem name: (_) @name result: (_)? @type) @function
(func_literal result: (_)? @type) @lambda
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec
  name: (_) @name
  type: [(struct_type) (type_identifier) (qualified_type) (generic_type) (function_type) (slice_type)
         (array_type) (map_type) (pointer_type) (channel_type)]) @class
[(block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
 (expression_case) (type_case) (default_case) (communication_case) (function_type)] @block

(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base))))
(type_spec type: (interface_type (type_elem . (_) @base .)))

(type_alias name: (_) @alias type: (_) @value)
(type_parameter_declaration name: (_) @alias type: (_) @value)
(type_spec
  type: (struct_type (field_declaration_list (field_declaration (field_identifier) @variable type: (_) @type))))
(parameter_declaration (identifier) @parameter type: (_) @type)
(variadic_parameter_declaration name: (_) @parameter) @type
(var_spec (identifier) @variable type: (_)? @type value: (_)? @after)
(var_spec . name: (_) @variable !type value: (expression_list . (_) @value))
(const_spec (identifier) @variable type: (_)? @type)
(short_var_declaration left: (_) @variable right: (_) @after)
(short_var_declaration left: (expression_list . (_) @variable) right: (expression_list . (_) @value))
(range_clause left: (_) @variable right: (_) @after)
(range_clause left: (expression_list (_) . (_) @variable) right: (_) @iterable)
(type_switch_statement alias: (_) @variable value: (_) @after)
(receive_statement left: (_) @variable right: (_) @after)

(import_spec) @import

[(identifier) (type_identifier)] @use
(keyed_element . (literal_element (identifier) @ignore))
(selector_expression operand: (_) @receiver field: (_) @member)
(qualified_type package: (_) @receiver name: (_) @member)
(call_expression function: [(identifier) (selector_expression)] @call)
(call_expression function: (index_expression operand: (_) @call))
(type_conversion_expression type: (generic_type type: (_) @call))
(composite_literal type: [(type_identifier) (qualified_type)] @call)
