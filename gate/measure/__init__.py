"""A check's statistic on its evidence, by the method that the design calls for. No I/O."""
