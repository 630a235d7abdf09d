"""From a table and its labels to a panel of features."""
