"""Any entrant's network in one form, from which it is trained further or exported."""
