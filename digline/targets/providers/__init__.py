"""The built-in providers. Each imports its vendor's SDK only when it is first called."""
