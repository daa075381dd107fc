# .env must set POSTGRES_PASSWORD and TALCUAL_SECRET_KEY. See docs/deployment.md.
x-talcual: &talcual
  build: .
  env_file: .env
  environment:
    DATABASE_URL: postgresql://talcual:${POSTGRES_PASSWORD:?Set it in .env}@postgres/talcual
    REDIS_URL: redis://redis:6379

x-process: &process
  <<: *talcual
  restart: unless-stopped
  depends_on:
    release: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  release:
    <<: *talcual
    command: talcual migrate
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *process
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *process
    command: python -m workers
    stop_grace_period: 30s
    deploy: {replicas: 2}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: talcual
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username talcual
      interval: 2s
      retries: 30

  redis:
    image: valkey/valkey:8
    restart: unless-stopped
    command: ["valkey-server", "--save", ""]

volumes:
  postgres:
