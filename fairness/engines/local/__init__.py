"""The local engine: reads tables in memory and local files with Arrow and NumPy, and needs no Java."""
