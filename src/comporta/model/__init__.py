"""Resources, load pairs, contexts, variables and errors. Nothing here touches a user's files or a network."""
