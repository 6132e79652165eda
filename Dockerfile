# This image has not been built: its commands were only run by hand, outside a container. See docs/guides/deploying.md.
# Debian and not Alpine, because the data folder's lock is a native module that is tested on glibc.
FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image holds what the tarball does, with the locked versions of its dependencies.
RUN npm pack --silent \
  && mkdir /opt/drydock \
  && tar -xzf drydock-*.tgz --strip-components=1 -C /opt/drydock \
  && cp package-lock.json /opt/drydock
WORKDIR /opt/drydock
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund && chmod -R a+rX . && chmod a+x dist/cli.js

FROM node:24-bookworm-slim
COPY --from=build /opt/drydock /opt/drydock
RUN ln -s /opt/drydock/dist/cli.js /usr/local/bin/drydock && install -d -o node -g node -m 700 /data
ENV NODE_ENV=production NEXT_TELEMETRY_DISABLED=1
USER node
# The default data folder is .drydock in here. With Postgres it still holds the signing key and the checkpoints.
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:8080/readyz').then((r) => process.exit(r.ok ? 0 : 1), () => process.exit(1))"]
ENTRYPOINT ["drydock"]
CMD ["serve", "--host", "0.0.0.0"]
