# One image for every service: docker build -f deploy/Dockerfile -t planbus .
FROM python:3.11-slim-bookworm AS build
ARG EXTRAS=postgres,knowledge
WORKDIR /source
COPY pyproject.toml requirements.txt README.md ./
COPY shared shared
COPY services services
RUN python -m venv /opt/planbus \
    && /opt/planbus/bin/pip install --no-cache-dir --constraint requirements.txt ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/planbus /opt/planbus
RUN useradd --uid 10001 --home-dir /data --create-home planbus \
    && ln -s /opt/planbus/lib/python3.11/site-packages/planbus_packs /bundled
ENV PATH=/opt/planbus/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    PLANBUS_DATA=/data \
    PLANBUS_METRICS=0.0.0.0:9464 \
    PLANBUS_GATEWAY_HOST=0.0.0.0
USER 10001
WORKDIR /data
EXPOSE 8700 9464
ENTRYPOINT ["planbus"]
CMD ["--help"]
