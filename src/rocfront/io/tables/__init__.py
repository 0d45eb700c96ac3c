"""Reading tables as people save them: bytes to cells, cells to typed columns and labels."""
