"""What users type and where it leads: specs, settings files, plug-ins and the home folder."""
