"""Where rows come from: built-in problems, bundled samples and files."""
