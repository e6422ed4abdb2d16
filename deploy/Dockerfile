# From the top of the checkout: docker build -f deploy/Dockerfile -t softsensor .
FROM python:3.12-slim AS build
# Further packages, for a LIMS that is not PostgreSQL.
ARG DRIVERS=
COPY . /source
RUN python -m venv /opt/softsensor \
    && /opt/softsensor/bin/pip install --no-cache-dir --only-binary :all: -c /source/constraints.txt \
        '/source[sql]' $DRIVERS

FROM python:3.12-slim
RUN useradd --uid 8650 --user-group --home-dir /var/lib/softsensor --no-create-home softsensor \
    && install -d -m 0700 -o softsensor -g softsensor /var/lib/softsensor \
    && mkdir /etc/softsensor && ln -s /var/lib/softsensor /etc/softsensor/state
COPY --from=build /opt/softsensor /opt/softsensor
ENV PATH=/opt/softsensor/bin:$PATH SOFTSENSOR_CONFIG=/etc/softsensor/softsensor.toml
USER 8650:8650
VOLUME /var/lib/softsensor
EXPOSE 8650
ENTRYPOINT ["softsensor"]
CMD ["run"]
