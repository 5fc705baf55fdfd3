/** Where the common package managers download from by default. */
export const PUBLIC_REGISTRIES = [
  "registry.npmjs.org",
  "registry.yarnpkg.com",
  "repo.yarnpkg.com",
  "jsr.io",
  "npm.jsr.io",
  "nodejs.org",
  "pypi.org",
  "files.pythonhosted.org",
  "conda.anaconda.org",
  "repo.anaconda.com",
  "crates.io",
  "index.crates.io",
  "static.crates.io",
  "proxy.golang.org",
  "sum.golang.org",
  "rubygems.org",
  "index.rubygems.org",
  "repo.maven.apache.org",
  "repo1.maven.org",
  "plugins.gradle.org",
  "plugins-artifacts.gradle.org",
  "services.gradle.org",
  "maven.google.com",
  "dl.google.com",
  "api.nuget.org",
  "globalcdn.nuget.org",
  "repo.packagist.org",
  "packagist.org",
  "deno.land",
  "repo.hex.pm",
  "pub.dev",
];

/**
 * Where downloads are redirected to: Go's large modules, Gradle's wrapper, Composer's packages and prebuilt binaries.
 * Anybody can also upload to these, so only set-up commands reach them.
 */
export const DOWNLOAD_HOSTS = [
  "storage.googleapis.com",
  "github.com",
  "api.github.com",
  "codeload.github.com",
  "objects.githubusercontent.com",
  "release-assets.githubusercontent.com",
  "downloads.gradle.org",
  "releases.astral.sh",
];

/** The `host:port` of every web address in the text. */
export function hostsIn(text: string): string[] {
  return (text.match(/https?:\/\/[^\s"',|<>)]+/g) ?? [])
    .filter((address) => URL.canParse(address))
    .map((address) => new URL(address))
    .map(({ hostname, port, protocol }) => `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`);
}

/** The listed servers on this machine, one for each port. */
export function loopbackServers(hosts: string[]): { host: string; port: number }[] {
  const servers = hosts.flatMap((entry) => {
    const [, host, port] = /^(localhost|127\.0\.0\.1|\[::1\]):(\d+)$/i.exec(entry) ?? [];
    return host ? [{ host: host.replace(/[[\]]/g, ""), port: Number(port) }] : [];
  });
  return [...new Map(servers.map((server) => [server.port, server])).values()];
}
