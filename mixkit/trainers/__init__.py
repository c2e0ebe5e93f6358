"""Hand an arm to a trainer, in the form and unit that the trainer takes."""
