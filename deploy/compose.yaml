# Redis, the crawl's home, its workers and the web page, on one machine. See docs/nodes.md.
x-node: &node
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  stop_grace_period: 10m  # a run that is stopped still writes its feeds
  env_file: .env
  environment:
    T2S_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0

x-health: &health
  test: [CMD, t2s, health, "8090"]
  interval: 60s
  timeout: 40s

services:
  redis:
    image: redis:7
    command: [redis-server, --requirepass, "${REDIS_PASSWORD}", --appendonly, "yes", --maxmemory-policy, noeviction]
    restart: unless-stopped
    volumes: ["redis:/data"]

  home:
    <<: *node
    command: [crawl, --settings, crawl.toml, --crawl, "${CRAWL:?set it in .env}", --health, "8090"]
    healthcheck: *health
    hostname: t2s-home
    volumes: ["home:/srv/t2s", "./crawl.toml:/srv/t2s/crawl.toml:ro"]

  worker:
    <<: *node
    command: [crawl, --crawl, "${CRAWL}", --stay, --health, "8090"]
    healthcheck: *health
    deploy: {replicas: 2}

  web:
    <<: *node
    command: [serve, --host, 0.0.0.0]
    hostname: t2s-home  # it has the home's data folder
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["home:/srv/t2s"]

volumes:
  redis:
  home:
