"""Documents arranged for the templates, and for a spreadsheet."""
