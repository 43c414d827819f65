"""Short cuts: a step that several heats have in common is drawn and decided once."""
