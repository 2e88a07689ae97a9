"""What may leave the owner's perimeter: redaction drops the answers, projection also the names."""
