// Finding any crawled URL or host by its fingerprint. lookup.py makes the same ones, and explains them.

const ADDRESS =
  /^(?:(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?\/\/)?(?:[^/?#]*@)?([^/?#]*?)\.?(:[0-9]+)?((?:[/?][^#]*)?(?:#[/!].*)?)(?:#.*)?$/s;
const FINGERPRINT = { length: 10, plain: 8 };
const NOT_ASCII = /[^\0-\x7f]/;

// UTF-8, as a string with a character for each byte.
const bytesOf = (text) =>
  NOT_ASCII.test(text)
    ? Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("")
    : text;

function plainHost(host) {
  const isInternational = NOT_ASCII.test(host) && URL.canParse(`http://${host}/`);
  return (isInternational ? new URL(`http://${host}/`).hostname : host).toLowerCase().replace(/^www\./, "");
}

function readAddress(url) {
  const [, typed, port = "", path] = url.match(ADDRESS);
  const host = plainHost(typed);
  const plain = bytesOf(host + (port === ":80" || port === ":443" ? "" : port) + path)
    .replace(/%([0-9a-fA-F]{2})/g, (_, code) => String.fromCharCode(parseInt(code, 16)))
    .replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase())
    .replace(/\/+$/, "");
  return { host, plain, hasPath: /[^/]/.test(path) };
}

function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte.charCodeAt(0);
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

function fingerprint(plain, exact) {
  const bits = new DataView(new ArrayBuffer(8));
  bits.setUint32(0, crc32(plain));
  bits.setUint32(4, crc32([...plain].reverse()));
  bits.setUint16(6, crc32(bytesOf(exact)));
  return btoa(String.fromCharCode(...new Uint8Array(bits.buffer))).slice(0, FINGERPRINT.length);
}

// The templates, and the statuses of pages in none, that have a fingerprint with this start.
function holdersOf(start) {
  const holds = (fingerprints) => {
    let at = -1;
    do at = fingerprints.indexOf(start, at + 1);
    while (at > 0 && at % FINGERPRINT.length);
    return at >= 0;
  };
  const found = crawled.filter(({ place }) => holds(data.fingerprints[place]));
  const statuses = Object.keys(data.strayFingerprints).filter((status) => holds(data.strayFingerprints[status]));
  return found.length + statuses.length ? { templates: found, statuses } : null;
}

function lookUpPage(url) {
  const wanted = fingerprint(readAddress(url).plain, url);
  const exact = holdersOf(wanted);
  return exact ? { ...exact, isExact: true } : holdersOf(wanted.slice(0, FINGERPRINT.plain));
}

const lookUpHost = (host) => holdersOf(fingerprint(bytesOf(`@${host}`), "").slice(0, FINGERPRINT.plain));
