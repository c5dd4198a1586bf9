"""Send verdicts to other tools."""
