import type { PluginContext } from '../../core/contracts/plugin.js';

// Settings travel with an index, which may be a stranger's. So the environment alone says
// where the key comes from and which other machines may receive text.
export const KEY_VARIABLE = 'PDMR_LLM_API_KEY';
export const HOSTS_VARIABLE = 'PDMR_LLM_HOSTS';

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

export interface Endpoint {
  url: URL;
  key: string | undefined;
}

export function baseUrlProblem(baseUrl: string | null): string | undefined {
  if (baseUrl === null) return undefined;
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol)) return 'must be an http or https URL';
  if (url.username || url.password || url.search || url.hash) {
    return `is stored in the index, so it must hold no user, password or query; put a key in ${KEY_VARIABLE}`;
  }
  return undefined;
}

export function resolveEndpoint(
  baseUrl: string | null,
  environment: Record<string, string | undefined>,
  inputError: PluginContext['inputError'],
): Endpoint {
  if (baseUrl === null) {
    throw inputError(
      'No LLM server is named. Set the llm plugin\'s option "baseUrl", such as http://localhost:8000/v1.',
    );
  }
  const url = new URL(baseUrl);
  const allowed = (environment[HOSTS_VARIABLE] ?? '').toLowerCase().split(/[\s,]+/);
  if (!LOOPBACK.test(url.hostname) && !allowed.includes(url.hostname) && !allowed.includes(url.host)) {
    throw inputError(
      `The settings would send document text to ${url.hostname}. If you want that, add this host to the environment variable ${HOSTS_VARIABLE}.`,
    );
  }
  const key = environment[KEY_VARIABLE]?.trim() || undefined;
  if (key && /[^ -~]/.test(key))
    throw inputError(`${KEY_VARIABLE} holds characters that no key has. Set it again.`);
  return { url, key };
}
