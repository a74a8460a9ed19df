"""Results as files: drawn, exported, stored and opened again."""
