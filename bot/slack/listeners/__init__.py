"""What happens when someone types a command or presses a button."""
