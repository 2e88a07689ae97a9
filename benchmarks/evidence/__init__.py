"""Both gates side by side: on a real model's answers, in simulation, and against the clock."""
