"""The audit trail of presets, and the tallies of picks that demotions rest on."""
