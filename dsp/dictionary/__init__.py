"""Exemplars and their file. Data only: nothing here runs a fit."""
