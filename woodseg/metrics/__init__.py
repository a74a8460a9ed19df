"""Scores, shared by training, the benchmarks and the leaderboard. docs/metrics.md defines them."""
