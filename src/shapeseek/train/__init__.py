"""Fine-tune MVCNN on labelled models. Needs the ``torch`` extra."""
