"""A sandbox on other machines: on a `runback serve`, or on the workers of a Ray cluster."""
