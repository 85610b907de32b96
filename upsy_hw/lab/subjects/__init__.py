"""The lab's subjects: their files, limits, rewards and history."""
