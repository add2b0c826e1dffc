"""Build the archives corpus; see --help."""

from sa_hf.cli.build_corpus import main

if __name__ == "__main__":
    raise SystemExit(main("archives"))
