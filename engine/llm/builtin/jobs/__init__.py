"""Work done in child processes. These files are run by path, so they import nothing of ours."""
