"""Problem, Encoding, Operator and Strategy, and the loop that runs them."""
