"""What the sources on a DB-API driver share. Each subclasses `DbapiConnection` with what differs."""
