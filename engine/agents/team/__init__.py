"""The roles that finish a web app once it is designed: database, back end, front end and QA."""
