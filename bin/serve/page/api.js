/** @import { DocumentView, SearchResult, Status } from '../responses.js' */
import { byId, inputById } from './dom.js';

const TOKEN_KEY = 'pdmr-engine token';
const dialog = /** @type {HTMLDialogElement} */ (byId('sign-in'));

byId('sign-in-form').addEventListener('submit', (event) => {
  event.preventDefault();
  sessionStorage.setItem(TOKEN_KEY, inputById('token').value.trim());
  inputById('token').value = '';
  dialog.close('entered');
});

/** @param {boolean} wasWrong @returns {Promise<boolean>} Whether a token was entered. */
function askForToken(wasWrong) {
  byId('sign-in-note').textContent = wasWrong
    ? 'That token is wrong.'
    : 'It is kept until you close this tab.';
  dialog.returnValue = '';
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => resolve(dialog.returnValue === 'entered'), { once: true });
  });
}

/** @param {string} path @param {RequestInit} init @returns {Promise<any>} */
async function call(path, init) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = { 'Content-Type': 'application/json', ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new Error('The server does not answer. Check that pdmr-engine serve is running.');
  });
  if (response.ok) return response.json();
  if (response.status === 401 && (await askForToken(token !== null))) return call(path, init);
  const failure = await response.json().catch(() => undefined);
  throw new Error(failure?.error?.message ?? `The server answered with status ${response.status}.`);
}

/** @param {object} request @param {AbortSignal} signal @returns {Promise<SearchResult>} */
export const search = (request, signal) =>
  call('search', { method: 'POST', body: JSON.stringify(request), signal });

/** @param {string} id @param {AbortSignal} signal @returns {Promise<DocumentView>} */
export const getDocument = (id, signal) => call(`documents?${new URLSearchParams({ id })}`, { signal });

/** @returns {Promise<Status>} */
export const getStatus = () => call('status', {});

/** Each call gives a new signal and aborts the one before, so a late answer never replaces a newer one. */
export function latestOnly() {
  let controller = new AbortController();
  return () => {
    controller.abort();
    return (controller = new AbortController()).signal;
  };
}
