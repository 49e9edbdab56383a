"""What a person looks at and takes away: listings, models in 3D, differences, and usable files."""
