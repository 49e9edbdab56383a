// Calling the API. Every failure becomes an Error whose message is fit to show.

/** An array gives a parameter several times; an empty value, not at all. */
export function parametersOf(values, parameters = new URLSearchParams()) {
  for (const [name, given] of Object.entries(values)) {
    parameters.delete(name);
    for (const value of [given].flat()) if (value || value === 0) parameters.append(name, value);
  }
  return parameters;
}

export const url = (path, values = {}) => `api/${path}?${parametersOf(values)}`;
export const urlOf = (kind, id, values) => url(`${kind}/${encodeURIComponent(id)}`, values);
export const pictureOf = (item) => item.picture !== null && urlOf("thumbnails", item.id, { v: item.picture });

export async function request(address, options = {}) {
  const response = await fetch(address, options).catch(noAnswer);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const message = body.detail ?? "shapeseek went wrong. The terminal that runs it has the details.";
  throw Object.assign(new Error(message), { status: response.status });
}

export const json = async (address, options) => (await request(address, options)).json().catch(noAnswer);
export const bytes = async (address, options) => (await request(address, options)).arrayBuffer().catch(noAnswer);

function noAnswer(error) {
  throw error.name === "AbortError" ? error : new Error("The server does not answer. Is “shapeseek serve” still running?");
}
