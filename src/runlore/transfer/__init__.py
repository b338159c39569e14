"""Moving memory in and out."""
