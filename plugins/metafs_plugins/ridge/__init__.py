"""The closed-form fits behind the filters, objectives and model of the `auto` recipe."""
