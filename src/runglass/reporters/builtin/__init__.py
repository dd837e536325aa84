"""The built-in reporters. Each is a module with `report(event, options)` and `check(options)`."""
