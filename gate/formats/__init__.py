"""Bytes to records: delimited text, JSON, Parquet and archives."""
