"""Finding an entrant's files: folders, archives, globs and checkpoints."""
