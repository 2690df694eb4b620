"""Table in, table with predictions out: SQL, stored models and DATA-step code."""
