"""The panel of model reviewers."""
