import { fileURLToPath } from 'node:url';

interface Config {
  skills?: { paths?: string[] };
}

const SKILLS = fileURLToPath(new URL('../../skills', import.meta.url));

/** Shows OpenCode 1 where the skills are. `waybill setup opencode` registers the server. */
export const WaybillPlugin = async () => ({
  async config(config: Config): Promise<void> {
    config.skills = { ...config.skills, paths: [...new Set([...(config.skills?.paths ?? []), SKILLS])] };
  },
});
