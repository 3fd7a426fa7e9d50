"""BigQuery, through its REST client."""
