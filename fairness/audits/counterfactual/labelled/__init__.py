"""Labelled case files: texts that go to the classifier as they are, judged by target and by category."""
