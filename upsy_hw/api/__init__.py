"""The functions that `upsy_hw` offers to programs and notebooks. The commands call them too."""
