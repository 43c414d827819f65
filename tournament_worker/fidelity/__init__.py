"""How closely a simulated car follows the commands of a DeepRacer simtrace."""
