"""Published models, header synonyms, report templates, theme and icon."""
