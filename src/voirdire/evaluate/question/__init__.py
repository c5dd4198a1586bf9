"""One question of a suite: its gate, its answers, their tally, its rate, its result and its change."""
