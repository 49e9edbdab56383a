"""Measuring and comparing shapes. Arrays in, arrays out: nothing here reads a file or the store."""
