"""The model that needs no key: llama.cpp, in a child process on loopback."""
