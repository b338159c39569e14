"""Reading what is stored, by list and by id."""
