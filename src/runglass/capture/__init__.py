"""What runs inside the hook: classify, minimise, spool. Standard library only, and little of that."""
