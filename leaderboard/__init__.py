"""The benchmark, and the leaderboard that ranks models on it."""
