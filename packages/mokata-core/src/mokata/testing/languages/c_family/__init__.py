"""The tokenizer and normalizer that the languages with C-like syntax share."""
