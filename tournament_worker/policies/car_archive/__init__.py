"""`tournament export`: a network as the archive that the physical DeepRacer car takes."""
