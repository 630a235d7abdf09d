"""The built-in plugins. They use the same entry points and hooks as any other plugin."""
