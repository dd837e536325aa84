"""One module for each group of commands. They parse and print, and nothing else."""
