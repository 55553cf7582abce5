"""C2Net, which schedules jobs across AI centres."""
