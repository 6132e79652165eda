# Drydock on Postgres. This file has been validated but not run. See docs/guides/deploying.md.
name: drydock

services:
  drydock:
    build: .
    command: [serve, --host, 0.0.0.0, --tools, /tools]
    environment:
      DATABASE_URL: postgres://drydock:${POSTGRES_PASSWORD:?set it to letters and digits, for example in .env}@postgres/drydock
      DRYDOCK_PUBLIC_URL: ${DRYDOCK_PUBLIC_URL:-}
    # Only this machine, since Drydock does not speak TLS.
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - audit:/data
      - ${DRYDOCK_TOOLS:-./examples/desk/tools}:/tools:ro
    read_only: true
    # An import is held here while it is read.
    tmpfs: [/tmp]
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 15s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: drydock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because during its first start it listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, drydock]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  audit:
  postgres:
