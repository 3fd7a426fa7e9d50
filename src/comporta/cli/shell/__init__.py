"""What all commands share: options, output, prompts, help and completion."""
