# The team's Postgres. Choose a password, export it as MOKATA_PG_PASSWORD, and run:
#   docker compose -f .mokata/compose.yaml up -d
# It listens on this machine only, until MOKATA_PG_BIND names another address.
name: mokata-team
services:
  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_DB: mokata
      POSTGRES_USER: mokata
      POSTGRES_PASSWORD: ${MOKATA_PG_PASSWORD:?choose a password and export it}
    ports:
      - "${MOKATA_PG_BIND:-127.0.0.1}:${MOKATA_PG_PORT:-5432}:5432"
    volumes:
      - data:/var/lib/postgresql/data
volumes:
  data:
