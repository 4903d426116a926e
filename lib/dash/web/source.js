// Where the data comes from: the server, or the JSON that an export holds.

const embedded = new Map([...document.querySelectorAll('script[data-name]')].map((data) => [data.dataset.name, data]));
export const isExport = embedded.size > 0;

const embeddedData = (name) => JSON.parse(embedded.get(name)?.textContent ?? '{}');

function fromExport(what, { offset, n }) {
  if (what === 'runs' || what === 'report') return embeddedData(what);
  return what === 'run' ? embeddedData(`run/${offset}`) : embeddedData(`unit/${n}`)[what] ?? {};
}

// Rejects with a message for the user.
export async function ask(what, query) {
  if (isExport) return fromExport(what, query);
  const token = new URLSearchParams(location.search).get('token');
  const response = await fetch(`api/${what}?${new URLSearchParams({ ...query, token })}`).catch(() => {
    throw new Error('The dashboard has ended. To start it again, run: ucx-dash --url');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
