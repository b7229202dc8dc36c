; Where JavaScript's grammar differs from TypeScript's.

(class_heritage (_) @base)
(formal_parameters (_) @parameter)
(field_definition property: (_) @variable value: (_) @value)
(field_definition property: (_) @variable @unset !value)
(field_definition property: (_) @name value: (function_expression) @function)
(field_definition property: (_) @name value: (arrow_function) @lambda)
