"""Bring the catalogue up to date with files on disk, doing no work twice. `pipeline` lists the stages."""
