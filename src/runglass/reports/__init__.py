"""The questions that the terminal, the dashboard and the API all ask."""
