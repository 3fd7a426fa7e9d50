/** The SQL endpoint's address, as each kind of client takes it. */
import type { Api } from "../api/client";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Also the marks that a shell acts on between double quotes. */
function encoded(text: string) {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
}

/** `seenAt` is the host in the page's own address. */
export function addressesOf(endpoint: Api["SqlEndpoint"], seenAt: string, user: string) {
  const { port, database, offersTls, localOnly } = endpoint;
  const inUrl = localOnly && !LOOPBACK.test(seenAt) ? "127.0.0.1" : seenAt;
  const host = inUrl.replace(/^\[|\]$/g, "");
  const server = `${inUrl}:${port}`;
  const sslmode = offersTls ? "require" : "disable";
  const place = `${server}/${database}?sslmode=${sslmode}`;
  return {
    host,
    server,
    withPassword: (password: string) => `postgresql://${encoded(user)}:${encoded(password)}@${place}`,
    psql: `psql "postgresql://${encoded(user)}@${place}"`,
    jdbc: `jdbc:postgresql://${place}&user=${encoded(user)}`,
    odbc: `Driver={PostgreSQL Unicode};Server=${host};Port=${port};Database=${database};SSLmode=${sslmode}`,
  };
}
