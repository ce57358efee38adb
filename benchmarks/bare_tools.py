"""Another name for benchmarks/floor.py."""

from benchmarks.floor import main

if __name__ == "__main__":
    main()
