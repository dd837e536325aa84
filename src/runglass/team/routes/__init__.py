"""The routes that a team server adds to the dashboard's."""
