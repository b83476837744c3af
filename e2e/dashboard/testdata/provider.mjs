// A real OpenID Connect provider on loopback. Anyone signs in by any name, and is then NAME@idp.example.
// Its arguments are the folder of the package oidc-provider, and the address to send people back to.
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";

const [folder, callback] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(`${folder}/lib/index.js`));

const server = createServer().listen(0, "127.0.0.1", () => {
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: "hushrun", client_secret: "a test's secret", redirect_uris: [callback] }],
    claims: { email: ["email"], profile: ["name"] },
    findAccount: (_, name) => ({ accountId: name, claims: () => ({ sub: name, name, email: `${name}@idp.example` }) }),
  });
  server.on("request", provider.callback());
  console.log(`issuer ${issuer}`);
});
