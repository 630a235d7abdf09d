"""How well a way of selecting features does on samples that it has not seen."""
