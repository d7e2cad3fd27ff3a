"""What scripts for torchrun import. Here `stridescope run --ranks` is the launcher."""
