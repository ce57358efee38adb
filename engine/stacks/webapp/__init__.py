"""A full-stack web app: FastAPI, SQLAlchemy, React and Vite."""
