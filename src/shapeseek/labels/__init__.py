"""Class labels, for adapting, training and evaluating. They never reach an unsupervised ranking."""
