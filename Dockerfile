FROM node:24-trixie-slim AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY scripts scripts
COPY src src
RUN node scripts/build.mjs /opt/reticle

FROM node:24-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/* \
  && install --directory --owner node --group node /cache
COPY --from=build /opt/reticle /opt/reticle
COPY LICENSE /opt/reticle/
ENV XDG_CACHE_HOME=/cache
USER node
EXPOSE 8080
# As process 1, a frozen worker could not end itself, and nothing would reap what git leaves behind.
ENTRYPOINT ["tini", "--", "node", "/opt/reticle/cli.js"]
CMD ["--help"]
