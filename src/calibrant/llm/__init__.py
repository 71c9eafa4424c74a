"""Chat models: their wire formats, prices and presets."""
