"""Chat Completions as a second wire: translations to and from the Responses form, with no I/O."""
