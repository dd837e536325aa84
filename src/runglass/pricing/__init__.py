"""Dated prices, and the cost of a request."""
