"""What is happening now: the board of runs, budgets, plan limits and their announcements."""
