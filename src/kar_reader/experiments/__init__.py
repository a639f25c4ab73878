"""Sweeps, and the pages, tables and plots about runs."""
