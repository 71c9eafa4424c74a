"""Tables, queries and migrations. Every query is bound to one workspace."""
