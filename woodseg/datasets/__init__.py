"""Labelled images in the Hub's Parquet layout, which `datasets.load_dataset` reads."""
