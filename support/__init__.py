"""Data and yardsticks that the tests and the benchmarks both draw on. It imports neither."""
