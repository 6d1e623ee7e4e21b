// All of the page is built here from text nodes, so no text can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} label @param {() => void} onClick @param {Record<string, string>} attributes */
export function button(label, onClick, attributes = {}) {
  const element = html('button', { type: 'button', ...attributes }, label);
  element.addEventListener('click', onClick);
  return element;
}

/** A bar that covers the given shares of its track. @param {number} from @param {number} to */
export function bar(from, to, kind = '') {
  const filled = html('span');
  filled.style.marginLeft = `${100 * Math.min(from, to)}%`;
  filled.style.width = `${100 * Math.abs(to - from)}%`;
  return html('span', { class: `bar ${kind}`, 'aria-hidden': 'true' }, filled);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** The radio buttons of one name. @param {string} name */
export function radios(name) {
  const inputs = [...document.querySelectorAll('input')].filter((input) => input.name === name);
  return {
    get: () => inputs.find((input) => input.checked)?.value ?? '',
    /** @param {string} value */
    set: (value) => void ((inputs.find((input) => input.value === value) ?? inputs[0]).checked = true),
  };
}

/** @param {unknown} error */
export function failureNotice(error) {
  return html('span', { class: 'notice failure' }, error instanceof Error ? error.message : String(error));
}

/** @param {number} amount @param {string} noun */
export function counted(amount, noun) {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}
