"""The rig as a page, for people and for animals at a touch screen."""
