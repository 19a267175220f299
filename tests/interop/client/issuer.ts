// A real issuer, `oidc-provider`, with its own pages for signing in. The argument is the resource.
// It prints its URL, and then a line for each grant that it serves or revokes.

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import Provider, { errors } from "oidc-provider";

const TOKEN_SECONDS = 4;
const resource = process.argv[2];
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

// The provider's advice for production would mix with the lines that the test reads.
console.info = () => {};

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(issuer, {
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  clients: [
    {
      client_id: "nightly",
      client_secret: "a secret: with + and %",
      grant_types: ["client_credentials"],
      response_types: [],
    },
  ],
  features: {
    clientCredentials: { enabled: true },
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo(_context, asked) {
        if (asked !== resource) throw new errors.InvalidTarget();
        return { scope: "board board:admin", accessTokenFormat: "jwt" };
      },
    },
  },
  ttl: { AccessToken: TOKEN_SECONDS, ClientCredentials: TOKEN_SECONDS },
});
provider.on("grant.success", (context) => console.log(context.oidc.params?.grant_type));
provider.on("grant.revoked", () => console.log("revoked"));
server.on("request", provider.callback());
console.log(issuer);
