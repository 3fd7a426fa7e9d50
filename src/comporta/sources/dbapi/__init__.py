"""What the sources on a DB-API driver share. Each states only how its database differs, as a `Link`."""
