"""One module for each page: what it asks of the reports, and hands to its template."""
