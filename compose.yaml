# The service on one machine. docs/service.md describes the three files in ~/.config/reticle, which stay out of the checkout.
x-reticle: &reticle
  build: .
  restart: unless-stopped
  depends_on: [valkey]
  configs: [service.yaml]
  environment:
    REDIS_URL: redis://valkey:6379
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]

services:
  serve:
    <<: *reticle
    command: serve --config /service.yaml --host 0.0.0.0 --port 8080
    env_file: ~/.config/reticle/serve.env
    # For a proxy on this machine, which adds TLS and passes on /webhooks/ alone.
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *reticle
    command: worker --config /service.yaml --host 0.0.0.0 --port 8080
    env_file: ~/.config/reticle/worker.env
    volumes: [cache:/cache]
    # Long enough for a review that has just begun.
    stop_grace_period: 45m
    deploy:
      replicas: 2

  valkey:
    image: valkey/valkey:9
    command: valkey-server --appendonly yes --maxmemory-policy noeviction
    restart: unless-stopped
    volumes: [queue:/data]

configs:
  service.yaml:
    file: ~/.config/reticle/service.yaml

volumes:
  cache:
  queue:
