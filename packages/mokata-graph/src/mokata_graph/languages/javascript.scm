; What JavaScript and TypeScript share. The captures are explained in index/parsing.py.

[(function_declaration) (generator_function_declaration) (function_expression)
 (generator_function) (method_definition)] @function
(arrow_function) @lambda
[(class_declaration) (class)] @class
(object) @object
[(statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)] @block

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(method_definition ["get" "set" "static"] @tag)
(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(variable_declarator name: (identifier) @name value: (arrow_function) @lambda)
(variable_declarator
  name: (identifier) @name value: [(function_expression) (generator_function)] @function)
(variable_declarator name: (identifier) @name value: (class) @class)
(variable_declarator name: (identifier) @name value: (object) @object)
(pair key: (property_identifier) @name value: (arrow_function) @lambda)
(pair key: (property_identifier) @name value: (function_expression) @function)
(pair key: (property_identifier) @name value: (object) @object)

; `exports.f = function () {}` and `module.exports = function f() {}`
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: (function_expression) @function
  (#any-of? @_exports "exports" "module.exports"))
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name)
  right: (arrow_function) @lambda
  (#any-of? @_exports "exports" "module.exports"))
(assignment_expression
  left: (member_expression) @_exports
  right: (function_expression name: (_) @name) @function
  (#eq? @_exports "module.exports"))

; `Type.prototype.f = function () {}` and `object.f = function () {}`
(assignment_expression
  left: (member_expression object: (_) @owner)
  right: [(function_expression) (arrow_function)]
  (#not-match? @owner "^(exports|module|module[.]exports|this)$")) @extension
(assignment_expression
  left: (member_expression object: (_) @_owner property: (_) @name)
  right: (function_expression) @function
  (#not-match? @_owner "^(exports|module|module[.]exports|this)$"))
(assignment_expression
  left: (member_expression object: (_) @_owner property: (_) @name)
  right: (arrow_function) @lambda
  (#not-match? @_owner "^(exports|module|module[.]exports|this)$"))

(return_statement (_) @return)
(arrow_function body: (expression) @return)
(call_expression
  function: (_) @_runner
  arguments: (arguments . [(string) (template_string)] @tag
    [(arrow_function) (function_expression)] @tagged)
  (#match? @_runner "^(describe|suite|context|it|test)(\\.(only|concurrent|describe))?$"))

(if_statement consequence: (_) @branch)
(try_statement body: (_) @branch)
[(else_clause) (catch_clause) (switch_case) (switch_default) (ternary_expression)] @branch
[(for_statement) (for_in_statement) (while_statement) (do_statement)] @loop

(lexical_declaration (variable_declarator name: (_) @variable value: (_)? @value))
(variable_declaration (variable_declarator name: (_) @hoisted value: (_)? @value))
(lexical_declaration (variable_declarator name: (_) @variable @unset !value))
(variable_declaration (variable_declarator name: (_) @hoisted @unset !value))
(if_statement
  condition: (_ (binary_expression left: (identifier) @narrowed "instanceof" right: (_) @type))
  consequence: (_) @after)
(for_in_statement left: (_) @variable right: (_) @iterable)
(arrow_function parameter: (_) @parameter)
(catch_clause parameter: (_) @parameter)
(assignment_expression left: (identifier) @assignment right: (_) @value)
(assignment_expression
  left: (member_expression object: (this) property: (_) @field) right: (_) @value)
(pair key: (property_identifier) @variable value: (_) @value)
(object (shorthand_property_identifier) @variable @value @use)

[(import_statement) (export_statement)] @import
(call_expression function: (identifier) @_require (#eq? @_require "require")) @import
(call_expression function: (import)) @import
(assignment_expression
  left: (member_expression) @_exports (#match? @_exports "^(module\\.)?exports\\b")) @import
(variable_declarator name: (object_pattern) value: (_)) @import

(identifier) @use
(import_clause [(identifier) @ignore (namespace_import (identifier) @ignore)])
(import_specifier alias: (_) @ignore)
(export_specifier alias: (_) @ignore)
(function_expression name: (_) @ignore)
(member_expression object: (_) @receiver property: (_) @member)
(call_expression function: (_) @call)
(new_expression constructor: (_) @call)
(decorator [(identifier) (member_expression)] @call)
