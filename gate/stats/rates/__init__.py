"""Success rates: one arm, two arms, pairs and strata."""
