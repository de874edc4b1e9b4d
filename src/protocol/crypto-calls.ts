/** The whole of what a guest may ask of the worker's own node:crypto, apart from hashes and random bytes. */

const names = (text: string): string[] => text.split(/\s+/);

export const CRYPTO_FUNCTIONS = names(`argon2Sync checkPrimeSync createCipheriv createDecipheriv createDiffieHellman
  createDiffieHellmanGroup createECDH createPrivateKey createPublicKey createSecretKey createSign createVerify decapsulate
  diffieHellman encapsulate generateKeyPairSync generateKeySync generatePrimeSync getCipherInfo getCurves hkdfSync
  pbkdf2Sync privateDecrypt privateEncrypt publicDecrypt publicEncrypt scryptSync sign verify X509Certificate
  Certificate.exportChallenge Certificate.exportPublicKey Certificate.verifySpkac ECDH.convertKey KeyObject.from`);

const EXCHANGE = "generateKeys computeSecret getPublicKey getPrivateKey";

/** The objects that stay in the worker, and what may be called or read on each. */
export const CRYPTO_CLASSES = {
  Cipheriv: { methods: names("update final setAutoPadding setAAD getAuthTag"), fields: [] },
  Decipheriv: { methods: names("update final setAutoPadding setAAD setAuthTag"), fields: [] },
  Sign: { methods: names("update sign"), fields: [] },
  Verify: { methods: names("update verify"), fields: [] },
  DiffieHellman: {
    methods: names(`${EXCHANGE} getPrime getGenerator setPublicKey setPrivateKey`),
    fields: ["verifyError"],
  },
  DiffieHellmanGroup: { methods: names(`${EXCHANGE} getPrime getGenerator`), fields: ["verifyError"] },
  ECDH: { methods: names(`${EXCHANGE} setPublicKey setPrivateKey`), fields: [] },
  KeyObject: {
    methods: names("equals export toCryptoKey"),
    fields: names("type symmetricKeySize asymmetricKeyType asymmetricKeyDetails"),
  },
  CryptoKey: { methods: [], fields: names("type extractable algorithm usages") },
  X509Certificate: {
    methods: names("toString toJSON toLegacyObject checkHost checkEmail checkIP checkIssued checkPrivateKey verify"),
    fields:
      names(`subject subjectAltName issuer issuerCertificate infoAccess validFrom validTo validFromDate validToDate
      fingerprint fingerprint256 fingerprint512 keyUsage serialNumber signatureAlgorithm signatureAlgorithmOid raw
      publicKey ca`),
  },
} satisfies Record<string, { methods: string[]; fields: string[] }>;

export type CryptoClass = keyof typeof CRYPTO_CLASSES;

/** The options that are passed on. None names a file, an engine or a provider. */
export const CRYPTO_OPTIONS = names(`key format type encoding passphrase cipher padding saltLength dsaEncoding context
  oaepHash oaepLabel asymmetricKeyType publicKey privateKey publicKeyEncoding privateKeyEncoding modulusLength
  publicExponent divisorLength namedCurve paramEncoding prime primeLength generator group hash mgf1Hash hashAlgorithm
  mgf1HashAlgorithm length name add rem safe bigint checks N r p cost blockSize parallelization maxmem message nonce
  parallelism tagLength memory passes secret associatedData authTagLength plaintextLength keyLength ivLength subject
  wildcards partialWildcards multiLabelWildcards singleLabelSubdomains kty crv alg k x y d n e q dp dq qi pub priv`);

/** A value on its way in or out. What cannot be copied crosses as its kind, for Node's error to describe. */
export type CryptoValue =
  | ["plain", unknown]
  | ["symbol" | "function", string | undefined]
  | ["bytes", Uint8Array, type: string]
  | ["list", CryptoValue[]]
  | ["record", [string, CryptoValue][]]
  | ["handle", handle: number, kind?: CryptoClass]
  | ["error", { name: string; message: string; isDom: boolean; fields: object }];
