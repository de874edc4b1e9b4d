import { expect, test } from "vitest";
import { isPrivate, parseHost } from "../../src/gate/hosts.ts";

const words = (text) => text.trim().split(/\s+/);

test("private, loopback and link-local addresses are known in every spelling", () => {
  const hosts = words(`
    127.0.0.1 127.1 0177.0.0.1 0x7f000001 2130706433 127.0.0.1. １２７.0.0.1 0 0.0.0.0 localhost LOCALHOST. a.localhost
    10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255
    :: ::1 [::1]:80 fe80::1 fd00::1 ff02::1 ::ffff:127.0.0.1 ::ffff:a00:1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1`);
  expect(hosts.filter((host) => !isPrivate(parseHost(host)))).toEqual([]);
});

test("public addresses and names are not private", () => {
  const hosts = words(
    "8.8.8.8 172.15.255.255 172.32.0.0 100.128.0.1 2001:db9::1 example.com localhost.example.com 10.0.0.1.example.com",
  );
  expect(hosts.filter((host) => isPrivate(parseHost(host)))).toEqual([]);
});

test("what is more or less than a host is not one", () => {
  const texts = ["", "a b", "a/b", "a@b", "a:b", "a:70000", "http://a", "1.2.3.256", "[::1", "fe80::1%eth0"];
  expect(texts.filter(parseHost)).toEqual([]);
});
