; What TypeScript adds.

(abstract_class_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(object_type) @interface
(type_alias_declaration name: (_) @name value: (object_type) @interface)
[(function_type) (call_signature) (construct_signature) (constructor_type)] @block
(internal_module name: (identifier) @name body: (_) @namespace)
(function_signature name: (_) @name return_type: (_)? @type) @function
(method_signature name: (property_identifier) @name return_type: (_)? @type) @function
(abstract_method_signature name: (property_identifier) @name return_type: (_)? @type) @function
(method_signature "get" @tag)
(abstract_method_signature "get" @tag)
(function_declaration return_type: (_) @type) @function
(function_expression return_type: (_) @type) @function
(method_definition return_type: (_) @type) @function
(arrow_function return_type: (_) @type) @lambda
(public_field_definition name: (_) @name value: (function_expression) @function)
(public_field_definition name: (_) @name value: (arrow_function) @lambda)

(extends_clause value: (_) @base)
(implements_clause (_) @base)
(extends_type_clause type: (_) @base)

(type_alias_declaration name: (_) @alias value: (_) @value)
(type_parameter name: (_) @alias constraint: (_)? @value)
(required_parameter pattern: (_) @parameter type: (_)? @type)
(optional_parameter pattern: (_) @parameter type: (_)? @type)
(required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @field type: (_)? @type)
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @field type: (_)? @type)
(lexical_declaration (variable_declarator name: (_) @variable type: (_) @type value: (_)? @value))
(variable_declaration (variable_declarator name: (_) @hoisted type: (_) @type value: (_)? @value))
(public_field_definition name: (_) @variable type: (_)? @type value: (_)? @value)
(interface_body (property_signature name: (_) @variable type: (_)? @type))
(object_type (property_signature name: (_) @variable type: (_)? @type))
(call_expression
  function: (member_expression object: (_) @iterable property: (_) @_method)
  arguments: (arguments . (arrow_function
    parameters: (formal_parameters . (required_parameter pattern: (identifier) @parameter !type))))
  (#any-of? @_method "forEach" "map" "flatMap" "filter" "find" "findIndex" "some" "every"))
(call_expression
  function: (member_expression object: (_) @iterable property: (_) @_method)
  arguments: (arguments . (arrow_function parameter: (_) @parameter))
  (#any-of? @_method "forEach" "map" "flatMap" "filter" "find" "findIndex" "some" "every"))
(enum_body [(property_identifier) @variable (enum_assignment name: (_) @variable)])

(type_identifier) @use
(nested_type_identifier module: (_) @receiver name: (_) @member)
