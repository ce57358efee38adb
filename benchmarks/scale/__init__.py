"""Ten times the usual entities, files, events and projects, and an app's lists among many rows.

Both sizes are timed in turns in one run, so their ratio holds on any machine.
"""
