"""Reading files, writing them so that nothing is lost, and upgrading old ones."""
