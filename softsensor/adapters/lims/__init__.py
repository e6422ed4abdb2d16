"""Lab results from a LIMS database, through SQLAlchemy, which is the optional extra `sql`."""
