"""The verbs of the product. Each takes a caller and checks access itself."""
