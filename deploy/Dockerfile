# `evertag serve` in a container. This image has not been built or tested.
#
#   docker build -f deploy/Dockerfile -t evertag .
#   docker run -e EVERTAG_TOKEN -p 127.0.0.1:9090:9090 -v "$PWD/data/relics:/track:ro" evertag
#
# Mount the track's folder, not `champion` itself, so that the service follows promotions.
FROM python:3.14-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY ner_core /source/ner_core
COPY assets /source/assets
COPY pipelines /source/pipelines
RUN pip install --no-cache-dir -c /source/constraints.txt /source && useradd --system evertag

USER evertag
EXPOSE 9090
ENTRYPOINT ["evertag", "serve", "--host", "0.0.0.0"]
CMD ["/track/champion"]
