"""Another recorder's clock as the session's, from the sync pulses that both have."""
