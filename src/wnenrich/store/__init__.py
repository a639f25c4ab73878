"""Annotations as Python objects, Arrow batches and Parquet files."""
