# Build it in the checkout: docker build -f deploy/Dockerfile -t t2s .
FROM python:3.11-slim

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY pyproject.toml setup.py scrapy.cfg README.md LICENSE /src/
COPY t2s_project /src/t2s_project
COPY taxonomy /src/taxonomy
COPY ontologies /src/ontologies
RUN pip install --no-cache-dir -c /src/requirements.txt "/src[s3]" && rm -r /src \
    && useradd --uid 10001 --create-home --home-dir /srv/t2s t2s

# The caches and models lie beside the data, also under another --user.
ENV HOME=/srv/t2s
USER 10001
WORKDIR /srv/t2s
ENTRYPOINT ["t2s"]
CMD ["--help"]
