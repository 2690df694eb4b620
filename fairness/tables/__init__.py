"""The Spark session, and tables on their way into and out of it."""
