; The captures are explained in index/parsing.py.

(package_declaration [(identifier) (scoped_identifier)] @package)
(class_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @class
(record_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(annotation_type_declaration name: (_) @name body: (_) @body) @interface
(object_creation_expression type: (_) @base (class_body) @body) @class
(enum_constant body: (_) @class)
(method_declaration type: (_) @type name: (_) @name parameters: (_) @tag) @function
(constructor_declaration name: (_) @name) @function
(record_declaration parameters: (_ (formal_parameter type: (_) @type name: (_) @name) @function))
(lambda_expression) @lambda
[(block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)
 (switch_block)] @block
(method_declaration (modifiers [(marker_annotation name: (_) @tag) (annotation name: (_) @tag)]))

(superclass (_) @base)
(super_interfaces (type_list (_) @base))
(extends_interfaces (type_list (_) @base))

(type_parameter (type_identifier) @alias (type_bound . (_) @value)?)
(formal_parameter type: (_) @type name: (_) @parameter)
(spread_parameter (variable_declarator name: (_) @parameter)) @type
(catch_formal_parameter (catch_type) @type name: (_) @parameter)
(lambda_expression parameters: [(identifier) (inferred_parameters)] @parameter)
(local_variable_declaration
  type: (_) @type declarator: (variable_declarator name: (_) @variable value: (_)? @value))
(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @variable))
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @variable))
(enum_constant name: (_) @variable) @value
(enhanced_for_statement type: (_) @type name: (_) @variable value: (_) @iterable)
(resource type: (_) @type name: (_) @variable value: (_) @value)
(instanceof_expression right: (_) @type name: (_) @variable)
(type_pattern (_) @type . (identifier) @variable)

(import_declaration) @import

[(identifier) (type_identifier)] @use
(scoped_identifier (identifier) @ignore)
(field_access object: (_) @receiver field: (identifier) @member)
(method_invocation object: (_) @receiver name: (_) @member)
(method_reference . (_) @receiver (identifier) @member .)
(scoped_type_identifier . (_) @receiver (type_identifier) @member .)
(method_invocation name: (_) @call)
(object_creation_expression type: [(type_identifier) (scoped_type_identifier)] @call)
(object_creation_expression type: (generic_type . (_) @call))
