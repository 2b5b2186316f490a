# This file has never been built, for want of a container engine. docs/clients.md says what was tried instead.
#
#   docker build --target swap -t waybill-swap .    plans swaps, with no keys and no files
#   docker build -t waybill .                       the whole program

FROM node:20-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json tsconfig.build.json ./
COPY scripts scripts
COPY src src
RUN npm run build && npm prune --omit=dev --omit=optional --ignore-scripts

FROM node:20-bookworm-slim AS base
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY LICENSE /app/
RUN ln -s /app/dist/waybill.cjs /usr/local/bin/waybill
USER node

FROM base AS swap
ENTRYPOINT ["waybill", "mcp", "--tools", "swap", "--ephemeral"]

# The image has neither path, and its user cannot make them. So a run that mounts nothing fails,
# where it would otherwise make keys that vanish with the container.
FROM base AS full
ENV WAYBILL_HOME=/data WAYBILL_MASTER_KEY_FILE=/run/secrets/waybill-master-key
ENTRYPOINT ["waybill"]
CMD ["mcp"]
