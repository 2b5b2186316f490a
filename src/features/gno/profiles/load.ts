import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Home } from '../../../config/home.js';
import { invalidConfig } from '../../../config/invalid.js';
import type { Profile } from './profile.js';
import { globalProfilesFile, parseProfiles, readProfilesText } from './profiles-file.js';
import { assertTrusted, type ProjectFile, privilegesOf, recordTrust } from './project-trust.js';

interface ProfilePlaces {
  /** From `-config` or `GNOMCP_CONFIG`. */
  explicitFile?: string | undefined;
  cwd: string;
  userHome: string;
  waybillHome: string;
  testnets: readonly string[];
}

export const profilePlaces = (home: Home, testnets: readonly string[]): ProfilePlaces => ({
  cwd: process.cwd(),
  userHome: homedir(),
  waybillHome: home.places.home,
  testnets,
});

const TESTNET_HOST = 'onyx.testnets.gno.land';

const BUILT_IN_PROFILES: readonly Profile[] = [
  { name: 'local', source: 'built-in', chainId: 'dev', rpcUrl: 'http://127.0.0.1:26657' },
  {
    name: 'testnet',
    source: 'built-in',
    chainId: 'onyx-1',
    rpcUrl: `https://rpc.${TESTNET_HOST}:443`,
    gnowebUrl: `https://${TESTNET_HOST}`,
  },
];

/** `own` holds the built-in and global profiles. The project's file overrides them. */
function lowerLayers({ cwd, userHome, testnets }: ProfilePlaces): { own: Profile[]; project?: ProjectFile } {
  const globalFile = globalProfilesFile(userHome);
  const global = parseProfiles(readProfilesText(globalFile) ?? '', globalFile, 'global', testnets);
  const own = [...BUILT_IN_PROFILES, ...global];
  const path = join(cwd, 'profiles.toml');
  const text = path === globalFile ? undefined : readProfilesText(path);
  if (text === undefined) return { own };
  return { own, project: { path, text, profiles: parseProfiles(text, path, 'project', testnets) } };
}

function explicitLayer({ explicitFile, testnets }: ProfilePlaces): Profile[] {
  if (explicitFile === undefined) return [];
  const text = readProfilesText(explicitFile);
  if (text !== undefined) return parseProfiles(text, explicitFile, 'explicit', testnets);
  throw invalidConfig(`${explicitFile} does not exist.`, 'Correct -config or GNOMCP_CONFIG.');
}

/** Sorted by name. An entry replaces the whole profile of that name in the layers below it. */
export function loadProfiles(places: ProfilePlaces): Profile[] {
  const { own, project } = lowerLayers(places);
  const layered = [...own, ...(project?.profiles ?? []), ...explicitLayer(places)];
  const profiles = [...new Map(layered.map((profile) => [profile.name, profile])).values()];
  const fromProject = profiles.filter(({ source }) => source === 'project');
  if (project) assertTrusted(project, privilegesOf(fromProject, own), places.waybillHome);
  return profiles.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Trusts the project's file as it now reads, and says what that allows. */
export function trustProjectFile(places: ProfilePlaces) {
  const { own, project } = lowerLayers(places);
  if (!project)
    throw invalidConfig(
      `${places.cwd} has no profiles.toml of a project.`,
      "Run this in the project's folder.",
    );
  const sha256 = recordTrust(project, places.waybillHome);
  return { path: project.path, sha256, allows: privilegesOf(project.profiles, own) };
}
