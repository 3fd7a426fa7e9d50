"""InterSystems IRIS, through its own DB-API driver."""
