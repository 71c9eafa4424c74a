FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/calibrant && /opt/calibrant/bin/pip install --no-cache-dir .

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home calibrant \
    && install -d -o calibrant /data /project
COPY --from=build /opt/calibrant /opt/calibrant
ENV PATH=/opt/calibrant/bin:$PATH \
    CALIBRANT_HOME=/data \
    PYTHONUNBUFFERED=1
USER 10001
# calibrant.toml, and the code and files that it names, are mounted here.
WORKDIR /project
EXPOSE 8400
ENTRYPOINT ["calibrant"]
# Output goes to a log, so no sign-in link is printed: `calibrant invitations create` makes one.
CMD ["serve", "--host", "0.0.0.0", "--no-link"]
