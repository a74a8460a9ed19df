"""The field's file formats."""
