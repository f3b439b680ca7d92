"""Which faults matter: measured on a fixed population of everyday cases, never typed by hand."""
