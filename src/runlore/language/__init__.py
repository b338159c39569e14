"""Pure text work: no I/O, no clock and no model."""
