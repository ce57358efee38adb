"""The tests that use a web app as its users do: over HTTP, and in a browser."""

HARNESS_FOLDER = "tests/harness/"
JOURNEY_PATH = "tests/test_journey.py"
