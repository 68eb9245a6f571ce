# One image has every binary. Its entry point is `seongbun`, whose first argument may be a container mode.
ARG BASE=debian:bookworm-slim
# An image with an unpacked `make dist` at /opt/seongbun, in place of building one.
ARG DIST=build

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN make dist && mv dist/seongbun-*/ /opt/seongbun

FROM ${DIST} AS dist

FROM ${BASE}
COPY --from=dist /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=dist /opt/seongbun /opt/seongbun
RUN useradd --uid 10001 --create-home seongbun
ENV PATH=/opt/seongbun/bin:$PATH
USER 10001
WORKDIR /home/seongbun
ENTRYPOINT ["seongbun"]
