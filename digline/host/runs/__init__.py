"""Making runs, finding them, listing them, and letting them go."""
